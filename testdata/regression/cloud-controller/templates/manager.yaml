apiVersion: apps/v1
kind: Deployment
metadata:
  name: cloud-controller-manager
spec:
  selector: {matchLabels: {app: manager}}
  template:
    metadata: {labels: {app: manager}}
    spec:
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      tolerations:
        - {key: node.cloudprovider.kubernetes.io/uninitialized, value: "true", effect: NoSchedule}
      containers:
        - name: manager
          image: example.com/cloud-controller-manager:1
          args: [--cloud-provider=example]
