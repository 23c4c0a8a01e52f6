apiVersion: apps/v1
kind: Deployment
metadata: {name: login}
spec:
  replicas: 2
  selector:
    matchLabels: {app: login}
  template:
    metadata:
      labels: {app: login}
    spec:
      containers:
        - name: keycloak
          image: keycloak
          resources:
            requests: {cpu: "4", memory: 2Gi}
