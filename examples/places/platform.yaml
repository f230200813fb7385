# yaml-language-server: $schema=../../spec/v1/platform.schema.json
# What differs by place is said once: several clusters, a preview, vars and a tier's defaults.
apiVersion: render/v1
kind: Platform
environments:
  live:
    vars: {replicas: 2}
    clusters:
      east: {vars: {domain: east.example.com, replicas: 4}}
      south: {vars: {domain: south.example.com}, retire: the site closes}
  previews: {cluster: lab, projects: [reloader]} # outlasts them, and keeps the cluster's folder
ingress: {className: public}
tiers:
  default:
    podSecurity: restricted
    vars: {replicas: 1}
    defaults:
      workloads:
        user: 1000
        group: 100
        readOnlyRoot: true
        resources: {memory: 128Mi}
        limits: {memory: 512Mi}
        env: {TZ: Europe/Berlin}
        mounts: {/tmp: {scratch: 64Mi}}
        labels: {site: "{{ cluster }}"}
        annotations: {example.com/logs: json}
        pod: {priorityClassName: apps}
        container: {terminationMessagePolicy: FallbackToLogsOnError}
