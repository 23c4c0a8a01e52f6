# A perimeter that filters bulk traffic and proxies the web.
policy: {max_utilization: 70%}
services:
  perimeter:
    profile: sidewinder
    inputs:
      throughput: {packet-filter: 900 Mbps, generic-proxy: 300 Mbps, smartfilter: 150 Mbps}
      http_connections: 1500/s
