apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  cache: cache.shared.svc.{{ .Values.clusterDomain }}
  db: db.shared.svc.cluster.local
  {{- if .Values.search.enabled }}
  search: search.shared.svc.cluster.local
  {{- end }}
