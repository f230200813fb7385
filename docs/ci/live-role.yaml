# All that `render diff --live` and `render audit --live` read. No Secret, and no write.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: render-live
rules:
  - {verbs: [get, list], apiGroups: [""], resources: [namespaces, persistentvolumeclaims, persistentvolumes, services]}
  - {verbs: [get, list], apiGroups: [storage.k8s.io], resources: [storageclasses]}
  - {verbs: [get, list], apiGroups: [apps], resources: [daemonsets, deployments, statefulsets]}
  - {verbs: [get, list], apiGroups: [batch], resources: [cronjobs, jobs]}
  - {verbs: [get, list], apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions]}
  - {verbs: [get, list], apiGroups: [kustomize.toolkit.fluxcd.io], resources: [kustomizations]}
  - {verbs: [get, list], apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases]}
  - {verbs: [get, list], apiGroups: [source.toolkit.fluxcd.io], resources: [gitrepositories]}
  - {verbs: [get, list], apiGroups: [fluxcd.controlplane.io], resources: [fluxinstances, resourcesets]}
  # Kinds that own data. Drop those that you do not run, and add your own and your cloud's.
  - {verbs: [get, list], apiGroups: [acid.zalan.do], resources: [postgresqls]}
  - {verbs: [get, list], apiGroups: [capsule.clastix.io], resources: [tenants]}
  - {verbs: [get, list], apiGroups: [cassandra.datastax.com], resources: [cassandradatacenters]}
  - {verbs: [get, list], apiGroups: [ceph.rook.io], resources: [cephblockpools, cephclusters, cephfilesystems, cephobjectstores]}
  - {verbs: [get, list], apiGroups: [clickhouse.altinity.com], resources: [clickhouseinstallations]}
  - {verbs: [get, list], apiGroups: [cluster.x-k8s.io], resources: [clusters]}
  - {verbs: [get, list], apiGroups: [crdb.cockroachlabs.com], resources: [crdbclusters]}
  - {verbs: [get, list], apiGroups: [elasticsearch.k8s.elastic.co], resources: [elasticsearches]}
  - {verbs: [get, list], apiGroups: [external-secrets.io], resources: [clusterexternalsecrets, clusterpushsecrets, externalsecrets, pushsecrets]}
  - {verbs: [get, list], apiGroups: [grafana.integreatly.org], resources: [grafanafolders, grafanas]}
  - {verbs: [get, list], apiGroups: [hnc.x-k8s.io], resources: [subnamespaceanchors]}
  - {verbs: [get, list], apiGroups: [infra.contrib.fluxcd.io], resources: [terraforms]}
  - {verbs: [get, list], apiGroups: [k8s.mariadb.com], resources: [databases, mariadbs]}
  - {verbs: [get, list], apiGroups: [kafka.strimzi.io], resources: [kafkas, kafkanodepools, kafkatopics]}
  - {verbs: [get, list], apiGroups: [kyverno.io], resources: [clusterpolicies, policies]}
  - {verbs: [get, list], apiGroups: [longhorn.io], resources: [backups, backupvolumes, volumes]}
  - {verbs: [get, list], apiGroups: [minio.min.io], resources: [tenants]}
  - {verbs: [get, list], apiGroups: [moco.cybozu.com], resources: [mysqlclusters]}
  - {verbs: [get, list], apiGroups: [mongodb.com], resources: [mongodb]}
  - {verbs: [get, list], apiGroups: [mongodbcommunity.mongodb.com], resources: [mongodbcommunity]}
  - {verbs: [get, list], apiGroups: [monitoring.coreos.com], resources: [alertmanagers, prometheusagents, prometheuses, thanosrulers]}
  - {verbs: [get, list], apiGroups: [mysql.oracle.com], resources: [innodbclusters]}
  - {verbs: [get, list], apiGroups: [objectbucket.io], resources: [objectbucketclaims]}
  - {verbs: [get, list], apiGroups: [opensearch.opster.io], resources: [opensearchclusters]}
  - {verbs: [get, list], apiGroups: [opensearch.org], resources: [opensearchclusters]}
  - {verbs: [get, list], apiGroups: [pgv2.percona.com], resources: [perconapgclusters]}
  - {verbs: [get, list], apiGroups: [postgres-operator.crunchydata.com], resources: [postgresclusters]}
  - {verbs: [get, list], apiGroups: [postgresql.cnpg.io], resources: [clusters, databases, scheduledbackups]}
  - {verbs: [get, list], apiGroups: [ps.percona.com], resources: [perconaservermysqls]}
  - {verbs: [get, list], apiGroups: [psmdb.percona.com], resources: [perconaservermongodbs]}
  - {verbs: [get, list], apiGroups: [pxc.percona.com], resources: [perconaxtradbclusters]}
  - {verbs: [get, list], apiGroups: [rabbitmq.com], resources: [rabbitmqclusters]}
  - {verbs: [get, list], apiGroups: [scylla.scylladb.com], resources: [scyllaclusters]}
  - {verbs: [get, list], apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshots, volumesnapshotcontents]}
  - {verbs: [get, list], apiGroups: [volsync.backube], resources: [replicationdestinations]}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: render-live
  namespace: flux-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: render-live
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: render-live}
subjects:
  - {kind: ServiceAccount, name: render-live, namespace: flux-system}
