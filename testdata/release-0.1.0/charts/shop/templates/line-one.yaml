{{ template "shop.mode" . }}
{{- if eq .mode "solo" }}
apiVersion: v1
kind: Pod
metadata: {name: worker}
spec:
  dnsPolicy: Cluster
  containers: [{name: worker, image: worker}]
{{- end }}
