apiVersion: v1
kind: Pod
metadata:
  name: agent
spec:
  {{- if .Values.hostNetwork }}
  hostNetwork: true
  dnsPolicy: ClusterFirstWithHostNet
  {{- end }}
  containers:
    - name: agent
      image: example.com/agent:1
      # By default this is intake.metrics.svc.cluster.local.
      args: ["--send-to=intake.metrics.svc.{{ include "mended.domain" . }}:9000"]
