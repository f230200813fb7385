# yaml-language-server: $schema=../../../../spec/v1/project.schema.json
apiVersion: render/v1
kind: Project
name: queue
flux: {namespace: tenants, timeout: 15m, interval: 1h, retryInterval: 5m}
claims:
  log-broker-0: {size: 20Gi, durability: recoverable} # this replica's has grown
workloads:
  broker:
    kind: StatefulSet
    image: registry.example.com/broker:3.9
    replicas: 2
    disruptionBudget: {minAvailable: 1}
    claimTemplates:
      log: {size: 10Gi, durability: recoverable}
    mounts:
      /var/lib/broker: {claim: log}
    ports: {amqp: 5672, metrics: 9419}
    service: {spec: {clusterIP: None}}
    metrics: {port: metrics}
    allowFrom: [media, monitoring, 10.8.0.0/16]
    spec: {podManagementPolicy: Parallel}
  worker:
    image: registry.example.com/worker:3.9
    readOnlyRoot: true
    resources: {cpu: 500m, memory: 256Mi}
    replicas: {min: 2, max: 10, cpu: 70, memory: 85}
    disruptionBudget: {maxUnavailable: 25%}
    serviceAccount:
      name: workers
      annotations: {example.com/role: queue-worker}
      rules:
        - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [worker], verbs: [get, update]}
  declare:
    kind: Job
    image: registry.example.com/broker:3.9
    args: [declare, --host=broker]
    sidecars:
      tunnel: {image: registry.example.com/tunnel:1.2}
    spec: {backoffLimit: 2}
