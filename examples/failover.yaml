# What a failure really does: an active/standby pair, and a deadline for a lost node's clients to reconnect.
name: failover
policy: {max_utilization: 70%, zones: 3, survive: zone}
services:
  pair:
    profile: haproxy
    policy: {ha: active-standby, reconnect_within: 40 s}
    inputs: {tps: 2000, session_reuse: 60%, connections: 60k}
    proposed:
      proxy: {nodes: 2, vcpu: 4, memory: 16 GiB, zones: 2}
  desktops:
    profile: secure-gateway
    policy: {reconnect_within: 40 s}
    inputs: {sessions: 2500, logons: 5/s}
    proposed:
      gateway: {nodes: 6, vcpu: 4, memory: 1 GiB, zones: {a: 4, b: 1, c: 1}}
