apiVersion: render/v1
kind: Project
name: orders
secrets:
  backup-credentials: {copy: {}}
manifests: [database.yaml.j2]
