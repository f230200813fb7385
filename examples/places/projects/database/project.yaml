# yaml-language-server: $schema=../../../../spec/v1/project.schema.json
apiVersion: render/v1
kind: Project
name: database
claims:
  data: {size: 5Gi, durability: recoverable, backup: false} # it replicates by itself
workloads:
  store:
    image: registry.example.com/store:3.0
    limits: {memory: 2Gi}
    ports: {api: 7000}
    mounts:
      /data: {claim: data}
