{{- if .Values.tls.enabled }}
{{- $host := printf "*.%s.%s.svc.cluster.local" (include "kit.name" .) .Release.Namespace }}
{{- $leaf := genSelfSignedCert "quorum" nil (list $host) 365 }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "kit.name" . }}-tls
type: kubernetes.io/tls
data:
  tls.crt: {{ $leaf.Cert | b64enc }}
  tls.key: {{ $leaf.Key | b64enc }}
{{- end }}
