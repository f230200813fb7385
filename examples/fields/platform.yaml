# yaml-language-server: $schema=../../spec/v1/platform.schema.json
# Every field that the other examples leave out.
apiVersion: render/v1
kind: Platform
flux:
  sourceRef: {kind: GitRepository, name: fleet, namespace: flux-system}
  namespace: tenants
  interval: 30m
  retryInterval: 2m
  path: . # give the folder if the estate is not at its repository's root
  decryption:
    provider: sops
    secretRef: {name: sops-age}
    serviceAccountName: decryptor
environments:
  test: {cluster: east, namespaceSuffix: -test, vars: {currency: XTS}}
  live: {cluster: east, promoteFrom: test, approval: manual, vars: {currency: EUR}}
durability:
  recoverable: {schedule: "@daily", keep: 7, repository: "s3:https://s3.example.com/daily", layout: nested}
  irreplaceable: {repository: "rest:https://rest.example.com/shop", layout: flat}
backup:
  image: registry.example.com/mirror/restic:0.18.1
  secret: backup-credentials
  schedule: "30 1 * * *" # for the classes above that do not say
  keep: 30
  size: 150%
  className: bulk
  timeZone: Europe/Berlin
  resources: {cpu: 100m, memory: 256Mi, ephemeral-storage: 1Gi}
  limits: {cpu: 1, memory: 1Gi, ephemeral-storage: 4Gi}
  readData: false
monitoring: {labels: {release: prometheus}}
secrets:
  defaultSource: vault
ingress:
  gateway: {name: public, namespace: network, sectionName: https}
tiers:
  default:
    templates: [tiers/access.yaml.j2]
    podSecurity: restricted
