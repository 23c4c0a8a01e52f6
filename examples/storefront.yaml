# A whole stack, from the load balancer to the firewall, sized for two years of growth.
name: storefront
policy: {max_utilization: 70%, zones: 3, survive: zone}
growth: {rate: 40%, years: 2}
services:
  edge:
    profile: avi
    inputs:
      tps: 10k
      cipher: {ec: 90%, rsa: 10%}
      throughput: 1 Gbps
      reencrypt: true
      connections: 150k
  sso:
    profile: access-manager
    inputs: {logins: 120/s, sessions: 80k, hits: 5k}
  desktops:
    profile: secure-gateway
    inputs: {sessions: 2000}
    growth: {rate: 5%, years: 2}
  firewall:
    profile: sidewinder
    inputs:
      throughput: {packet-filter: 1 Gbps}
    policy: {zones: 2}
