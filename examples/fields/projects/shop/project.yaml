apiVersion: render/v1
kind: Project
name: shop
owner: "Sales: online"
namespace:
  labels: {cost-centre: 0755}
  annotations: {example.com/since: 2024-01-02}
claims:
  catalogue:
    size: 5Gi
    durability: recoverable
    className: shared
    accessModes: [ReadWriteMany]
    backup: {schedule: "0 */6 * * *", keep: 28, size: 15Gi, className: archive}
  index: # the chart `search` mounts it
    size: 2Gi
    durability: recoverable
    backup: {user: 1000, group: 100, podLabels: {app.kubernetes.io/name: search}}
  invoices: {size: 100Gi, durability: irreplaceable, backup: false, className: "", volumeName: nas}
  seed:
    size: 5Gi
    durability: reconstructible
    dataSourceRef: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: seed}
  sample:
    size: 1Gi
    durability: reconstructible
    dataSourceRef: {kind: PersistentVolumeClaim, name: sample, namespace: fixtures}
  exports: {size: 1Gi, durability: recoverable, retire: moved to object storage}
secrets:
  payments: {copy: {}}
  deploy-key: {type: kubernetes.io/ssh-auth, filled: true}
  certificate: {existing: true}
configs:
  settings:
    values: {VERSION: 1.10, SIGNUPS: on}
    files: [config/shop.ini.j2, banner.txt=config/welcome.txt]
  search:
    values:
      values.yaml: "replicas: 2\n"
workloads:
  front:
    image: registry.example.com/shop/front:4.2
    command: [/bin/front]
    replicas: 3
    selector: {matchLabels: {app: shop}}
    annotations: {prometheus.io/scrape: true}
    ports:
      http: 8080
      quic: {port: 8443, protocol: UDP}
    envFrom: [{secret: payments, prefix: PAY_}]
    env:
      POD_IP: {field: status.podIP}
      VERSION: {config: settings, key: VERSION}
      TOKEN: {secret: payments, key: token, optional: true}
    mounts:
      /srv/catalogue: {claim: catalogue, readOnly: true}
      /etc/shop.ini: {config: settings, subPath: shop.ini}
      /etc/keys: {secret: deploy-key}
    limits: {memory: 512Mi}
    health: {port: 8080, path: /ready}
  importer:
    image: registry.example.com/shop/importer:4.2
    schedule: "*/30 6-22 * * mon-fri"
    paused: true
    mounts:
      /srv/seed: {claim: seed}
routes:
  front: {host: shop.example.com, to: "front:http"}
  search: {host: shop.example.com, path: /search, to: "search:7700"}
  admin: {host: admin.example.com, to: "front:http", className: internal, tls: certificate}
releases:
  search:
    repository: https://charts.example.com
    chart: search
    version: ">=1.2 <2"
    valuesFrom:
      - {config: search}
      - {secret: payments, valuesKey: password, targetPath: auth.key}
      - {kind: ConfigMap, name: tuning, optional: true}
  recommender:
    chart: oci://registry.example.com/charts/recommender
    version: 0.9.x
    retire: replaced by search
manifests: [manifests/budget.yaml.j2]
patches:
  - manifests/spread.yaml
  - target: Kustomization/shop
    merge: {spec: {timeout: 15m}}
environments:
  test:
    routes:
      front: {host: shop.test.example.com}
      search: {host: shop.test.example.com}
      admin: {host: admin.test.example.com}
  live:
    flux: {name: shop}
