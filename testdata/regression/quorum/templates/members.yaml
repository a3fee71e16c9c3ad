apiVersion: v1
kind: Service
metadata:
  name: {{ include "kit.name" . }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: quorum}
  ports: [{port: 7000}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "kit.name" . }}
spec:
  serviceName: {{ include "kit.name" . }}
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: quorum}}
  template:
    metadata:
      labels: {app: quorum}
      annotations:
        checksum/settings: {{ include (print $.Template.BasePath "/settings.yaml") . | sha256sum }}
    spec:
      containers:
        - name: member
          image: example.com/quorum:1
          env:
            - name: PEERS
              value: {{ include "quorum.peers" . | quote }}
            - name: SEED
              value: {{ include "kit.name" . }}.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}
