# Written by render promote. A pin that is edited is refused.
apiVersion: render/v1
kind: Pin
project: mailer
environment: live
hash: b65f7d4b79293d7ce940eda53b009c6e6fb34f9eed5022df23087a01bbd82767
promotedFrom: test
approvedBy: release-team
files:
  platform.yaml: "049d34577822e1cc3b16250b10713261fcdfbdfefd62fba5050aef5a64c6f5c6"
  projects/mailer/project.yaml: "757c6f0e9892af3cf5a8456756aad12cae482a69a06c3a4ee9cf5968c61724d6"
  tiers/access.yaml.j2: "2a4ebfbc2d98396cc346a5c1758eed7ec56d28b3037aced58d3859d5f4277edc"
