apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: orders}
spec:
  instances: 3
  postgresql:
    parameters: {max_connections: "200", shared_buffers: 4GB}
  resources:
    requests: {cpu: "4", memory: 16Gi}
  storage: {size: 200Gi}
