apiVersion: v2
name: node-agent
version: 1.0.0
