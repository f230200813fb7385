# yaml-language-server: $schema=../../spec/v1/platform.schema.json
apiVersion: render/v1
kind: Platform
durability:
  irreplaceable: {keep: 60, repository: "s3:https://s3.example.com/home-backups"}
backup:
  secret: backup-credentials
ingress:
  className: traefik
guard: true
