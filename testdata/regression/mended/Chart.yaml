apiVersion: v2
name: mended
version: 1.0.0
