apiVersion: apps/v1
kind: Deployment
metadata: {name: login}
spec:
  replicas: 8
  template: {spec: {containers: [{name: app, resources: {requests: {cpu: 8, memory: 2Gi}}}]}}
