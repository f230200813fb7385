# Backups by operators that the cluster already runs: VolSync, K8up and CloudNativePG.
apiVersion: render/v1
kind: Platform
environments:
  live:
    recover: {cluster: north} # the clusters below take over from a lost one
    vars: {bucket: backups}
    clusters:
      east: {recover: false, vars: {class: ceph-block}} # done
      west: {recover: {cluster: north}, vars: {class: gp3}} # under way
storage:
  className: "{{ vars.class }}"
durability:
  recoverable:
    template: backups/k8up.yaml.j2
    repository: "s3:https://s3.example.com/{{ vars.bucket }}"
  irreplaceable:
    template: backups/volsync.yaml.j2
    repository: "s3:https://s3.example.com/{{ vars.bucket }}"
backup:
  secret: backup-credentials # RESTIC_PASSWORD, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY
secrets:
  defaultSource: secrets
