{{- range .Values.upstreams }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $.Release.Name }}-{{ . }}
spec:
  ports: [{port: 80}]
---
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-proxy
data:
  nginx.conf: |
    server {
      {{- range .Values.upstreams }}
      location /{{ . }} { proxy_pass http://{{ $.Release.Name }}-{{ . }}.{{ $.Release.Namespace }}.svc.cluster.local; }
      {{- end }}
    }
