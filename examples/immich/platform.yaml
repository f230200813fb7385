# yaml-language-server: $schema=../../spec/v1/platform.schema.json
apiVersion: render/v1
kind: Platform
durability:
  irreplaceable: {keep: 30, repository: "b2:home-backups"}
backup:
  secret: backup-credentials
ingress:
  gateway: network/public
