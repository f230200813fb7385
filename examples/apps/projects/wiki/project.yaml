# A chart that makes its own claims, which get backups like any other.
apiVersion: render/v1
kind: Project
name: wiki
secrets:
  wiki-database: {filled: true}
releases:
  wiki:
    chart: oci://registry.example.com/charts/wiki
    version: 4.2.0
    durability: recoverable
    claims:
      wiki-pages:
        size: 8Gi
        backup: {user: 1000, podLabels: {app.kubernetes.io/name: wiki}}
      data-wiki-postgresql-0:
        size: 4Gi
        className: fast
        accessModes: [ReadWriteOnce]
        dump: {workload: client, command: [pg_dump, -h, wiki-postgresql, -U, wiki]}
workloads:
  client: # never runs: the dump takes its image and environment
    image: docker.io/library/postgres:17.2
    user: 999
    paused: true
    env:
      PGPASSWORD: {secret: wiki-database, key: password}
environments:
  production: {enabled: false}
