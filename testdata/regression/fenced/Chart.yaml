apiVersion: v2
name: fenced
version: 1.0.0
