# Written by render promote. A pin that is edited is refused.
apiVersion: render/v1
kind: Pin
project: shop
environment: live
hash: c6a90dc9c8009337813202a1c4f1a569b6340efb4fd6132570625c59998dca47
promotedFrom: test
approvedBy: release-team
files:
  platform.yaml: "049d34577822e1cc3b16250b10713261fcdfbdfefd62fba5050aef5a64c6f5c6"
  projects/shop/config/shop.ini.j2: "0239a16e70fc271d79b5d6b8e4670117890741366d97b090ecba8ce51fd94a27"
  projects/shop/config/welcome.txt: "2c71747f32a20d08e755ea282782ea1e7abf4cc2318a96b206d53f858d11d409"
  projects/shop/manifests/budget.yaml.j2: ee194f5aeb6e324b70dcc46c970c0aa02ce9fc342a44297e157e1903550ea819
  projects/shop/manifests/spread.yaml: "4e67bc0601e2b918400eb073ce7ba234b83740a753c12cf95ae4d2434fa9b0cc"
  projects/shop/project.yaml: "1f6857d604ce10bddb3fdee5ffea5cc342d13a3be525706d1ac2a6a7192865c6"
  tiers/access.yaml.j2: "2a4ebfbc2d98396cc346a5c1758eed7ec56d28b3037aced58d3859d5f4277edc"
