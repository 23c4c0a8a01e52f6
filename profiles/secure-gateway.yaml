format_version: 1
name: secure-gateway
title: Citrix Secure Gateway 3.0
doc: >-
  ICA traffic, with session reliability on. CPU is reported and never sized on: it reads 75% at 250 users
  and 89% at 1,000.
architectures: [amd64]

sources:
  scalability:
    title: Secure Gateway 3.0 Scalability Information
    publisher: Citrix
    year: 2007
    reference: article CTX114670
    tested_on: Compaq DL360, two hyper-threaded 2.8 GHz Pentium 4, 1 GB, Windows Server 2003

inputs:
  sessions:
    demand: count
    aliases: [users, concurrent_users, connections]
    doc: ICA sessions open at once
    example: 2500
  logons: {demand: rate, aliases: [logins], doc: New connections at the peak, example: 2500 per 15 min}
  deployment:
    deployment: choice
    of: [basic, most-secure]
    default: basic
    doc: One hop, or a gateway and a proxy with every link encrypted

figures:
  max_sessions: {by: deployment, values: {basic: 1000, most-secure: 850}, per: node, section: Concurrent Connections}
  max_logons:
    {by: deployment, values: {basic: 20, most-secure: 18}, unit: /s, per: node, section: Connections Per Second}
  session_bandwidth:
    {value: 16 kbit/s, per: item, section: Definition of User Load, note: Already averaged over idle sessions}
  mean_latency:
    by: deployment
    columns: &users {by: sessions / fleet.survivors, at: [100, 250, 500, 750, 1000], between: next, outside: nearest}
    values: {basic: [10.91, 15.7, 16.65, 16.14, 18.12], most-secure: [15.22, 17.37, 17.69, 19.74, NA]}
    unit: ms
    per: node
    section: Average Session Latency
  mean_cpu:
    by: deployment
    columns: *users
    values: {basic: [41.11, 75.26, 80.53, 84.62, 89.12], most-secure: [55.23, 81.47, 83.56, 86.42, NA]}
    unit: "%"
    per: node
    section: Average Session Latency
  worst_latency:
    by: deployment
    columns: *users
    values: {basic: [550, 495, 473, 515, 725], most-secure: [575, 602, 574, 572, NA]}
    unit: ms
    per: node
    section: Maximum Session Latency
  worst_cpu:
    by: deployment
    columns: *users
    values: {basic: [70.40, 88.35, 92.78, 94.35, 98.45], most-secure: [88.54, 95.42, 91.70, 98.65, NA]}
    unit: "%"
    per: node
    section: Maximum Session Latency

roles:
  gateway:
    node_name: gateway
    shapes: &tested [{vcpu: 4, memory: 1 GB}]
    rules: &limits
      sessions: {load: sessions / max_sessions}
      logons: {load: logons / max_logons}
    clients: &clients
      sessions: {returns_as: logons}
    notes:
      - code: test-conditions
        when: sessions > 0
        message: >-
          the vendor measured {mean_cpu / 1%}% CPU at this load; the {fleet.max_utilization / 1%}% applies to its session limit
    estimates:
      bandwidth: {value: sessions * session_bandwidth, unit: Mb/s, when: sessions > 0}
      mean_latency: {value: mean_latency, unit: ms, when: sessions > 0}
      worst_latency: {value: worst_latency, unit: ms, when: sessions > 0}
      mean_cpu: {value: mean_cpu, unit: "%", when: sessions > 0}
      worst_cpu: {value: worst_cpu, unit: "%", when: sessions > 0}
  proxy:
    node_name: proxy
    when: deployment == 'most-secure'
    shapes: *tested
    rules: *limits
    clients: *clients
    notes:
      - {code: assumed, message: "the vendor doesn't size the proxy, so it is sized as the gateway is"}

examples:
  - name: 2,500 / 1,000 makes three gateways, and a spare
    inputs: {sessions: 2500}
    expect: {gateway: {nodes: 4}}
  - name: 40 / 18 logons makes three of each, and a spare
    inputs: {logons: 40, deployment: most-secure}
    expect: {gateway: {nodes: 4}, proxy: {nodes: 4}}
