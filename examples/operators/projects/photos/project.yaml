apiVersion: render/v1
kind: Project
name: photos
claims:
  originals:
    size: 200Gi
    durability: irreplaceable # saved by VolSync, which also fills it on a new cluster
    dataSourceRef: {apiGroup: volsync.backube, kind: ReplicationDestination, name: originals}
  albums: {size: 5Gi, durability: recoverable} # saved by K8up
workloads:
  web:
    image: registry.example.com/photos:3.1
    user: 1000
    mounts:
      /srv/originals: {claim: originals}
      /srv/albums: {claim: albums}
