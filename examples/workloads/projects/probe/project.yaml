# yaml-language-server: $schema=../../../../spec/v1/project.schema.json
apiVersion: render/v1
kind: Project
name: probe
tier: node
workloads:
  probe:
    kind: DaemonSet
    image: registry.example.com/probe:1.7
    user: 0
    mounts:
      /host/sys: {hostPath: /sys, readOnly: true}
    serviceAccount:
      clusterRules:
        - {apiGroups: [""], resources: [nodes], verbs: [get]}
        - {nonResourceURLs: [/metrics], verbs: [get]}
    pod:
      tolerations: [{operator: Exists}]
    container:
      securityContext: {privileged: true}
