# Written by render promote. A pin that is edited is refused.
apiVersion: render/v1
kind: Pin
project: old-blog
environment: live
hash: c8555ecbf7aeb1204da6c69df16eeb443b366336be7a57525f14b84ca69cc237
promotedFrom: test
approvedBy: release-team
files:
  platform.yaml: "049d34577822e1cc3b16250b10713261fcdfbdfefd62fba5050aef5a64c6f5c6"
  projects/old-blog/project.yaml: "2e8e1309bf68ca5e24c51c691dac4b60a2af22f9ced5f71a7dd1f2e17badac6e"
  tiers/access.yaml.j2: "2a4ebfbc2d98396cc346a5c1758eed7ec56d28b3037aced58d3859d5f4277edc"
