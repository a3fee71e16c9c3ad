apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      image: web
      ports:
        - containerPort: 80
        - containerPort: 8080
    - name: proxy
      image: proxy
      ports:
        - containerPort: 443
        - containerPort: 9090
