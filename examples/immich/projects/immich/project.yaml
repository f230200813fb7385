# yaml-language-server: $schema=../../../../spec/v1/project.schema.json
# Immich: a photo library, its database with vector search, and the models that index it.
apiVersion: render/v1
kind: Project
name: immich
owner: household
x-password: &password {secret: database, key: password}
claims:
  library: {size: 500Gi, durability: irreplaceable}
  models: {size: 10Gi, durability: reconstructible}
  database:
    size: 20Gi
    durability: irreplaceable
    dump:
      workload: database
      command: [sh, -c, 'PGPASSWORD=$POSTGRES_PASSWORD pg_dumpall --clean -h database -U immich']
secrets:
  database:
    external: {store: vault, key: immich/database}
  backup-credentials:
    external: {store: vault, key: backups}
workloads:
  server:
    image: ghcr.io/immich-app/immich-server:v2.0.1
    user: 1000
    ports: {http: 2283}
    env:
      DB_HOSTNAME: database
      DB_USERNAME: immich
      DB_PASSWORD: *password
      REDIS_HOSTNAME: queue
      IMMICH_MACHINE_LEARNING_URL: http://learning:3003
    mounts:
      /data: {claim: library}
    resources: {cpu: 500m, memory: 2Gi}
    health: {port: http, path: /api/server/ping}
  learning:
    image: ghcr.io/immich-app/immich-machine-learning:v2.0.1
    user: 1000
    ports: {http: 3003}
    mounts:
      /cache: {claim: models}
      /.cache: {scratch: 1Gi}
      /.config: {scratch: 16Mi}
    resources: {cpu: 500m, memory: 2Gi}
    limits: {memory: 4Gi}
    health: {port: http, path: /ping}
  database:
    image: ghcr.io/immich-app/postgres:14-vectorchord0.4.3-pgvectors0.2.0
    user: 999
    ports: {sql: 5432}
    env:
      PGDATA: /var/lib/postgresql/data/pgdata
      POSTGRES_USER: immich
      POSTGRES_PASSWORD: *password
    mounts:
      /var/lib/postgresql/data: {claim: database}
      /dev/shm: {scratch: 128Mi}
    resources: {cpu: 250m, memory: 1Gi}
    health: {port: sql}
  queue:
    image: docker.io/valkey/valkey:8.0
    user: 999
    args: [--save, ""]
    ports: {redis: 6379}
    health: {port: redis}
routes:
  photos: {host: photos.example.com, to: server}
