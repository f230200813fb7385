# yaml-language-server: $schema=../../../spec/v1/environment.schema.json
apiVersion: render/v1
kind: Environment
name: pr-7
cluster: lab
namespaceSuffix: -pr-7
ephemeral: true
projects: [portal] # and database, which it depends on
vars: {domain: pr-7.example.com}
overrides:
  portal: {workloads: {web: {image: "registry.example.com/portal:pr-7"}}}
