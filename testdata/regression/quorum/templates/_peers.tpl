{{- define "quorum.peers" -}}
{{- $name := include "kit.name" . -}}
{{- $peers := list -}}
{{- range $index := until (int .Values.replicas) -}}
{{- $peers = append $peers (printf "%s-%d.%s.%s.svc.cluster.local:7000" $name $index $name $.Release.Namespace) -}}
{{- end -}}
{{- join "," $peers -}}
{{- end -}}
