{{- if and .Values.backup.enabled (gt (int .Values.replicas) 1) }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "kit.name" . }}-backup
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: backup
          image: example.com/quorum:1
          command:
            - sh
            - -c
            - |
              quorum dump --from {{ include "kit.name" . }}.{{ .Release.Namespace }}.svc.cluster.local:7000
{{- end }}
