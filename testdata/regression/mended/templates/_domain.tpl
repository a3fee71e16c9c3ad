{{- define "mended.domain" -}}
{{- coalesce .Values.global.clusterDomain .Values.clusterDomain "cluster.local" -}}
{{- end -}}
