apiVersion: render/v1
kind: Project
name: mailer
owner: sales
namespace: {name: shop, create: false}
enabled: false
workloads:
  mailer:
    image: registry.example.com/shop/mailer:1.0
environments:
  test: {enabled: true}
---
apiVersion: render/v1
kind: Claim
name: outbox
project: mailer
size: 1Gi
durability: reconstructible
