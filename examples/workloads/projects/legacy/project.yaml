# yaml-language-server: $schema=../../../../spec/v1/project.schema.json
# An app that ran before it had a spec, as `render import` leaves it: no name and no Pod changes.
apiVersion: render/v1
kind: Project
name: legacy
tier: lenient
flux:
  name: legacy
  decryption: {provider: sops, secretRef: {name: sops-age}, serviceAccountName: sops}
  substituteFrom: [{kind: Secret, name: cluster-secrets, optional: true}]
claims:
  files: {size: 1Gi, durability: recoverable, metadata: {labels: {app: legacy}}}
configs:
  settings:
    hashed: false
    metadata: {labels: {app: legacy}}
    values: {MODE: classic}
secrets:
  login-secret:
    external: {name: login, store: vault, key: legacy}
    metadata: {labels: {app: legacy}}
workloads:
  web:
    defaults: false
    image: registry.example.com/legacy:1.0
    user: 33
    env: {URL: "https://legacy.${DOMAIN}"}
    envFrom: [{config: settings}, {secret: login-secret}]
    mounts:
      /var/www: {claim: files, volume: files}
    service: {spec: {ports: [{port: 80, targetPort: 8080}]}}
    selector: {app: legacy}
    metadata: {annotations: {reloader.stakater.com/auto: true}}
    podMetadata: {labels: {tier: web}}
  register:
    defaults: false
    kind: Job
    namespace: directory
    image: registry.example.com/register:1.0
routes:
  web: {host: legacy.example.com, to: "web:80"}
releases:
  cache:
    chart: valkey
    version: 2.0.1
    sourceRef: {kind: HelmRepository, name: valkey, namespace: flux-system}
  agent:
    namespace: directory
    metadata: {labels: {app: legacy}}
    chartRef: {kind: OCIRepository, name: agent}
