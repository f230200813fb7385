# Written by render promote. A pin that is edited is refused.
apiVersion: render/v1
kind: Pin
project: vault
environment: live
hash: a07cf685ce313c86d6176035f7dfee687b8c315fe083867537884a8a984e3458
promotedFrom: test
approvedBy: release-team
files:
  platform.yaml: "049d34577822e1cc3b16250b10713261fcdfbdfefd62fba5050aef5a64c6f5c6"
  projects/vault/backup-credentials.sops.yaml: a80723b154eac7e98c65a9c8b3a3d972684ce3ef2ee337f21ed8081c42c3681a
  projects/vault/project.yaml: abbffe1a0fbfcf17dd977d7be8318f469c85549a6b8e57c5691b9210b5546be9
  tiers/access.yaml.j2: "2a4ebfbc2d98396cc346a5c1758eed7ec56d28b3037aced58d3859d5f4277edc"
