apiVersion: v2
name: demo
description: A chart with two DNS faults, which "helm lint" passes
version: 0.1.0
