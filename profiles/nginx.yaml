format_version: 1
name: nginx
title: NGINX as a web server
doc: >-
  Static files over HTTPS with ECDHE-RSA-AES256-GCM-SHA384. The figures are not for a proxy. Some level
  off or fall as cores rise. Calibrate before you rely on it.
architectures: [amd64, arm64]

sources:
  tests:
    title: Testing the Performance of NGINX and NGINX Plus Web Servers
    publisher: NGINX
    year: 2017
    tested_on: NGINX 1.9.7 on whole cores of a Xeon E5-2699 v3, with 2 × 40 GbE
    reference: read in a third party's copy

inputs:
  tps:
    demand: rate
    label: TLS handshakes
    aliases: [handshakes, ssl_tps, cps, new_connections]
    doc: New HTTPS connections
    example: 1000/s
  requests: {demand: rate, aliases: [rps, qps], doc: HTTPS requests, example: 50k}
  reply_size: {traffic: size, required_with: requests, doc: The mean reply, example: 10 kB}
  nic:
    deployment: bandwidth
    label: NIC speed
    default: 80 Gbps   # the tested machine's two 40 GbE ports
    assumed: true
    positive: true
    link_speed: true
    doc: One node's NIC speed

figures:
  handshakes:
    doc: New HTTPS connections
    columns:
      by: node.vcpu
      at: [1, 2, 4, 8, 16, 24, 32, 36]
      formerly_at: [1, 2, 4, 8, 16, 32, 36]
      between: linear
      outside: nearest
    values: [428, 869, 1735, 3399, 6676, 10274, NA, 10067]
    unit: /s
    per: node
    section: connections per second
  request_rate:
    doc: HTTPS requests, by the size of the reply
    columns: {by: node.vcpu, at: [1, 2, 4, 8, 16, 32, 36], between: linear, outside: nearest}
    values:
      0 KB: [71561, 151325, 324654, 647213, 1262999, 2197336, 2175945]
      1 KB: [40207, 85139, 178395, 359576, 690329, 1207959, 1239624]
      10 KB: [23308, 48654, 96808, 198818, 383860, 692804, 733745]
      100 KB: [4830, 9871, 19355, 38900, 77427, 90430, 89842]
    unit: /s
    per: node
    section: requests per second
  system_memory: {value: 1 GiB, per: node, grade: assumed, note: the vendor gives no figure for memory}

let:
  # Time is interpolated, not the rate: a reply costs a fixed part and a part for each byte.
  request_time: >-
    interpolate(reply_size, 0, 1 / request_rate['0 KB'], 1 kB, 1 / request_rate['1 KB'],
    10 kB, 1 / request_rate['10 KB'], 100 kB, 1 / request_rate['100 KB'])

roles:
  server:
    shapes: {vcpu: [1, 2, 4, 8, 16, 32, 36], memory_step: 1 GiB}
    rules:
      cpu: {load: tps / handshakes + requests * request_time}
      nic: {label: NIC, load: requests * reply_size / nic}
      memory: {each_node: system_memory}
    warnings:
      - {code: extrapolated, when: requests > 0 and reply_size > 100 kB, message: replies were tested up to 100 KB}
    notes:
      - code: test-conditions
        message: the vendor measured a web server, not a proxy, on whole cores; a hyper-thread does less
    settings:
      worker_processes: ceil(node.vcpu)

metrics:
  grade: tried
  source: nginx 1.22 with its Prometheus exporter
  note: every new connection counts as a full TLS handshake, since the exporter doesn't tell them apart
  nodes: count(count by (instance) (nginx_http_requests_total{$labels}))
  queries:
    tps: sum(rate(nginx_connections_accepted{$labels}[$step]))
    requests: sum(rate(nginx_http_requests_total{$labels}[$step]))

examples:
  - name: one cell of the table fills one node
    inputs: {requests: 96808, reply_size: 10 kB}
    policy: {survive: none}
    pin: {server: {vcpu: 4}}
    expect: {server: {nodes: 1, required.vcpu: 4}}
