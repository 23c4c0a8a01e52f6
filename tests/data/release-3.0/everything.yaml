format_version: 1
name: everything
start: 2027-01
growth: {rate: 10%, years: 2}
policy: {may_change: [limits]}
prices: {currency: EUR, vcpu: 20, memory_gib: 36/year, disk_gb: 0.05}
pools:
  racks:
    platform: racks
    size: {vcpu: 32, memory: 256 GiB, price: 24k per 5 years}
    reserved: {vcpu: 1, memory: 2 GiB}
    spare_hosts: 1
    overcommit: 2
    license: {vcpu: 120/year, node: 10, fixed: 1200/year}
    accept: [burstable]
    proposed: {hosts: 2, zones: 1}
  cluster:
    platform: kubernetes
    machines: {from: hosts.csv}
    max_pods: 30
    pin: {machine: small}
    proposed: {kubernetes: {pool: cluster}}
services:
  events:
    profile: kafka
    inputs: {ingress: 10 MB/s, mean_ingress: 2 MB/s, partitions: 100, retention: 3 days, max_disk: 2 TB}
    license: {broker: {node: 100}}
    proposed:
      broker: {nodes: 3, vcpu: 4, memory: 10 GiB, disk: 500 GB}
      controller: {nodes: 3, vcpu: 2, memory: 5 GiB, disk: 5 GB}
  database:
    profile: postgresql
    inputs: {cpu: 2, working_set: 8 GiB, data: 100 GB, connections: 100}
    pool: none
    license: {vcpu: 600/year, fixed: 50}
    proposed: {server: {nodes: 2, vcpu: 2, memory: 16 GiB, disk: 200 GB}}
  cache:
    profile: valkey
    inputs: {keys: 1M, value_size: 500 B, operations: 10k}
    proposed: {server: {nodes: 2, vcpu: 1, memory: 4 GiB}}
  locks:
    profile: etcd
    inputs: {clients: 50, requests: 100, data: 50 MB}
    pool: none
    proposed: {member: {nodes: 3, vcpu: 2, memory: 8 GiB, disk: 10 GB}}
  search:
    profile: opensearch
    inputs: {data: 100 GiB}
    pool: none
    proposed:
      data: {nodes: 2, vcpu: 4, memory: 16 GiB, disk: 400 GB}
      manager: {nodes: 3, vcpu: 2, memory: 8 GiB}
  web:
    profile: generic
    inputs: {cpu: 2, memory: 300 MiB}
    pool: cluster
    stateless: true
    proposed: {server: {kubernetes: shop/Deployment/web, helm: web}}
