apiVersion: render/v1
kind: Project
name: old-blog
owner: marketing
cluster: west
flux: {name: blog}
retire: the posts moved to the shop
claims:
  posts: {size: 1Gi, durability: recoverable, backup: false}
environments:
  live: {enabled: false}
workloads:
  blog:
    image: registry.example.com/blog:7
    mounts:
      /srv/posts: {claim: posts}
