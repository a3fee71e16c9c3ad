apiVersion: v1
kind: Pod
metadata: {name: api}
spec:
  dnsConfig:
    options:
      - name: ndots
        value: 2
      - name: timeout
        value: "3"
  containers: [{name: api, image: api}]
