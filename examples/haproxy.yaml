# An API's TLS front end, with the fleet that runs it today: try `sizer check` on it.
policy: {max_utilization: 70%}
services:
  api:
    profile: haproxy
    inputs: {tps: 6500/s, requests: 86500/s, throughput: 2.3 Gbps, connections: 80k}
    proposed:
      proxy: {nodes: 3, vcpu: 4, memory: 16 GiB}
