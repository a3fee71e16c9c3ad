x-lint:
  id: high-ports
  subject: pod
  severity: warning
  message: "Port {value} of {resource} is privileged."
  fix: Listen on a port above 1023.
properties:
  spec:
    properties:
      containers:
        items:
          properties:
            ports:
              items:
                properties:
                  containerPort: {minimum: 1024}
