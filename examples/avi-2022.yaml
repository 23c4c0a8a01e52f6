# The same product as avi.yaml, by the vendor's newer figures.
policy: {max_utilization: 70%}
services:
  edge:
    profile: avi-2022
    inputs: {tps: 10k, cipher: {ec: 70%, rsa: 30%}, throughput: 3 Gbps, connections: 100k}
