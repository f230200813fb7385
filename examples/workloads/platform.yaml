# yaml-language-server: $schema=../../spec/v1/platform.schema.json
# Every kind of workload, and the fields of containers, Services, routes and external secrets.
apiVersion: render/v1
kind: Platform
environments:
  live: {}
ingress: {className: internal}
tiers:
  default: {podSecurity: restricted}
  lenient: {podSecurity: baseline}
  node: {podSecurity: privileged}
