fullnameOverride: ""
clusterDomain: cluster.local
replicas: 3
tls: {enabled: false}
backup: {enabled: false}
settings: |
  leader = {{ include "kit.name" . }}-0.{{ include "kit.name" . }}.{{ .Release.Namespace }}.svc.cluster.local
