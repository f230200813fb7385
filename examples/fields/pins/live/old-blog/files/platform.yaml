apiVersion: render/v1
kind: Platform
tiers:
  default:
    templates:
      - tiers/access.yaml.j2
    podSecurity: restricted
