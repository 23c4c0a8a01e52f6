# A database that CloudNativePG runs. Its manifest allows too few connections.
format_version: 1
services:
  orders:
    profile: postgresql
    inputs: {cpu: 2, working_set: 6 GiB, data: 100 GB, connections: 400}
    proposed: {server: {kubernetes: Cluster/orders}}
