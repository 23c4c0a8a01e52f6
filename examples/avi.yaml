# A shop's front door: mostly EC clients, TLS to the servers too, across three zones.
policy: {max_utilization: 70%, zones: 3, survive: zone}
services:
  edge:
    profile: avi
    inputs:
      tps: 30k
      cipher: {ECDHE-ECDSA-AES128-GCM-SHA256: 80%, DHE-RSA-AES128-GCM-SHA256: 20%}
      throughput: 6 Gbps
      reencrypt: true
      packet_size: 1000 B
      connections: 400k
