apiVersion: render/v1
kind: Project
name: vault
owner: security
secrets:
  backup-credentials: {sops: backup-credentials.sops.yaml}
  payments:
    type: kubernetes.io/basic-auth
    external: {kind: SecretStore, store: local, key: payments, refreshInterval: 15m}
