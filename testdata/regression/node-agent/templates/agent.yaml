apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-intake
spec:
  ports: [{port: 9000}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}-agent
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: {{ .Values.agent.hostNetwork }}
      containers:
        - name: agent
          image: example.com/agent:1
          args: ["--send-to={{ .Release.Name }}-intake.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}:9000"]
