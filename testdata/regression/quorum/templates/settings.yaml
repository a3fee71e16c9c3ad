apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "kit.name" . }}
data:
  quorum.conf: |
    # A member is called NAME.SERVICE.NAMESPACE.svc.cluster.local by default.
    {{- include "kit.render" (dict "value" .Values.settings "context" $) | nindent 4 }}
