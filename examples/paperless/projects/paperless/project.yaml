# yaml-language-server: $schema=../../../../spec/v1/project.schema.json
# Paperless-ngx: scanned documents, their database, and a task queue.
apiVersion: render/v1
kind: Project
name: paperless
owner: household
claims:
  media: {size: 50Gi, durability: irreplaceable} # the originals
  inbox: {size: 2Gi, durability: recoverable} # scans that wait to be read
  index: {size: 5Gi, durability: reconstructible} # search index and classifier
  database:
    size: 10Gi
    durability: irreplaceable
    dump:
      workload: database
      command: [sh, -c, 'PGPASSWORD=$POSTGRES_PASSWORD pg_dump -h database -U paperless paperless']
secrets:
  paperless: {filled: true} # keys: database-password, secret-key
  backup-credentials: {filled: true}
  certificate: {existing: true} # cert-manager makes it, for the route below
configs:
  settings:
    values:
      PAPERLESS_URL: https://paperless.example.com
      PAPERLESS_REDIS: redis://queue:6379
      PAPERLESS_DBHOST: database
      PAPERLESS_OCR_LANGUAGE: eng
      PAPERLESS_TIME_ZONE: UTC
      PAPERLESS_CONSUMER_POLLING: 60
workloads:
  web:
    image: ghcr.io/paperless-ngx/paperless-ngx:2.14.7
    user: 1000
    ports: {http: 8000}
    envFrom: [{config: settings}]
    env:
      PAPERLESS_DBPASS: {secret: paperless, key: database-password}
      PAPERLESS_SECRET_KEY: {secret: paperless, key: secret-key}
    mounts:
      /usr/src/paperless/media: {claim: media}
      /usr/src/paperless/consume: {claim: inbox}
      /usr/src/paperless/data: {claim: index}
    resources: {cpu: 250m, memory: 1Gi}
    health: {port: http}
  database:
    image: docker.io/library/postgres:17.2
    user: 999
    ports: {sql: 5432}
    env:
      PGDATA: /var/lib/postgresql/data/pgdata
      POSTGRES_USER: paperless
      POSTGRES_PASSWORD: {secret: paperless, key: database-password}
    mounts:
      /var/lib/postgresql/data: {claim: database}
    resources: {memory: 256Mi}
    health: {command: [pg_isready, -U, paperless]}
  queue:
    image: docker.io/valkey/valkey:8.0
    user: 999
    args: [--save, ""]
    ports: {redis: 6379}
    health: {port: redis}
routes:
  web:
    host: paperless.example.com
    to: web
    tls: certificate
    annotations: {cert-manager.io/cluster-issuer: letsencrypt}
