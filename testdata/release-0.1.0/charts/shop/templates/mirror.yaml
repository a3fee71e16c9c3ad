apiVersion: v1
kind: ConfigMap
metadata: {name: mirror}
data:
  db: db.mirror.svc.cluster.local
