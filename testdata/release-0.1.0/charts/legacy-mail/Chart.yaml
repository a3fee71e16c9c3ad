apiVersion: v2
name: legacy-mail
version: 0.1.0
