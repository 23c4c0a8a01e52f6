format_version: 1
name: haproxy
title: HAProxy
doc: >-
  The vendor offers these figures as orders of magnitude, for a very well tuned system. Key computation
  and keep-alive requests scale with cores; connection rate and bandwidth don't, so each also has a rule
  for the whole node. Calibrate before you rely on it.
architectures: [amd64, arm64]

sources:
  intro:
    title: HAProxy Starter Guide
    publisher: The HAProxy project
    year: 2015
    tested_on: HAProxy 1.6 and OpenSSL 1.0.2 on one 3.7 GHz Core i7 core, with two more taking interrupts
    reference: haproxy/haproxy at 50872da, doc/intro.txt

inputs:
  tps:
    demand: rate
    label: TLS handshakes
    aliases: [handshakes, ssl_tps, cps, new_connections]
    doc: "New TLS connections, sized as RSA-2048"
    example: 2000/s
  session_reuse: {traffic: share, default: 0%, doc: The share of tps that resumes a session}
  http_connection_rate: {demand: rate, label: new HTTP connections, placeholder: 1000/s, doc: New plain HTTP connections}
  requests:
    demand: rate
    label: HTTPS requests
    aliases: [rps, qps]
    doc: "HTTPS requests, the first of each connection included"
    example: 40k
  http_requests: {demand: rate, label: HTTP requests, placeholder: 10k, doc: "Plain HTTP requests, the first of each connection included"}
  throughput: {demand: bandwidth, label: TLS traffic, aliases: [bandwidth, traffic], doc: TLS traffic, example: 2 Gbps}
  http_throughput: {demand: bandwidth, label: clear traffic, placeholder: 1 Gbps, doc: Clear traffic}
  connections:
    demand: count
    label: TLS connections
    aliases: [concurrent_connections, open_connections, sessions]
    doc: TLS connections open at once
    example: 50k
  http_connections: {demand: count, label: HTTP connections, placeholder: 20k, doc: Clear connections open at once}
  reencrypt: {deployment: flag, label: re-encryption, default: false, doc: TLS to the servers too}
  maxconn: {deployment: count, optional: true, placeholder: 100k, doc: "The most connections that a node takes, if that is fixed"}
  nic:
    deployment: bandwidth
    label: NIC speed
    default: 20 Gbps   # the tested machine's two 10 Gbps ports
    assumed: true
    positive: true
    link_speed: true
    doc: One node's NIC speed

figures:
  handshake_rate: {doc: Full RSA-2048 handshakes, value: 1300/s, per: vcpu, section: Sizing}
  resume_rate: {doc: Resumed TLS connections, value: 13100/s, per: vcpu, section: Sizing}
  resume_cores: {doc: The cores past which resuming gains nothing, value: 4, per: node, section: Sizing}
  connection_rate: {doc: New HTTP connections, value: 82000/s, per: node, section: Sizing}
  https_request_rate: {doc: Keep-alive HTTPS requests, value: 160000/s, per: vcpu, section: Sizing}
  http_request_rate: {doc: Keep-alive HTTP requests, value: 243000/s, per: vcpu, section: Sizing}
  clear_rate: {doc: "Clear traffic, in objects of 41 kB or more", value: 10 Gb/s, per: node, section: Sizing}
  tls_rate: {doc: "AES-256-GCM traffic, in large objects", value: 4.6 Gb/s, per: vcpu, section: Sizing}
  reencrypt_cost: {value: 2, per: item, grade: assumed, note: traffic is decrypted and then encrypted again}
  clear_per_gb: {doc: Clear connections in 1 GB, value: 20000, per: item, section: Sizing}
  tls_per_gb: {doc: Connections with TLS on the client's side, value: 8000, per: item, section: Sizing}
  both_per_gb: {doc: Connections with TLS on both sides, value: 5000, per: item, section: Sizing}
  system_memory: {value: 1 GiB, per: node, grade: assumed, note: for the system and the process itself}

let:
  resumed: tps * session_reuse
  open_connections: connections + http_connections
  # One core was measured, so a figure for the node is also what the work costs in cores.
  unscaled_cores: http_connection_rate / connection_rate + http_throughput / clear_rate

roles:
  proxy:
    # The vendor measured one core. The larger sizes rest on its statement of what scales.
    shapes: {vcpu: [1, 2, 4, 8, 16], memory_step: 1 GiB, memory_up_to: 128 GiB}
    rules:
      cpu:
        load: (tps - resumed) / handshake_rate + resumed / resume_rate
          + max(0, requests - tps) / https_request_rate
          + max(0, http_requests - http_connection_rate) / http_request_rate
          + throughput * (reencrypt_cost if reencrypt else 1) / tls_rate + unscaled_cores / node.vcpu
      resumption: {load: "resumed / resume_rate * max(1, node.vcpu / resume_cores)"}
      connection_rate: {load: (tps + http_connection_rate) / connection_rate}
      bandwidth: {load: (throughput + http_throughput) / clear_rate}
      nic: {label: NIC, load: (throughput + http_throughput) / nic}
      maxconn: {when: maxconn > 0, load: open_connections / maxconn}
      memory:
        each_node: system_memory
        shared: (connections / (both_per_gb if reencrypt else tls_per_gb) + http_connections / clear_per_gb) * 1 GiB
    clients:
      connections: {returns_as: tps, without: session_reuse}   # the session was on the lost node
      http_connections: {returns_as: http_connection_rate}
    notes:
      - code: test-conditions
        message: >-
          the vendor gives orders of magnitude, from one core with two more taking interrupts;
          those two are not in this plan
      - code: test-conditions
        when: tps > 0 or connections > 0
        message: handshakes are sized as RSA-2048; an EC certificate takes less CPU, and a longer key much more
      - code: test-conditions
        when: requests > 0 or throughput + http_throughput > 0
        message: >-
          on 64 Arm cores, version 2.4 did 2 million HTTPS requests a second and 100 Gb/s: a fifth of the
          vendor's rate for one core, and ten times its bandwidth for a node
    settings:
      nbthread: ceil(node.vcpu)
      maxconn:   # the project's chart ships 1,024
        input: maxconn
        when: open_connections > 0
        value: maxconn if maxconn > 0 else ceil(open_connections / fleet.survivors / fleet.max_utilization)

metrics:
  grade: tried
  source: HAProxy 2.6
  note: no label tells TLS from clear, so every frontend that `labels` selects counts as TLS
  nodes: count(count by (instance) (haproxy_frontend_connections_total{$labels}))
  queries:
    tps: sum(rate(haproxy_frontend_connections_total{$labels}[$step]))
    requests:   # a TCP frontend has none
      query: sum(rate(haproxy_frontend_http_requests_total{$labels}[$step]))
      absent_is_zero: true
    throughput: sum(rate(haproxy_frontend_bytes_in_total{$labels}[$step]))
      + sum(rate(haproxy_frontend_bytes_out_total{$labels}[$step]))
    connections: sum(max_over_time(haproxy_frontend_current_sessions{$labels}[$step]))

examples:
  - name: the published handshake rate fills four cores
    inputs: {tps: 5200}
    policy: {survive: none}
    expect: {proxy: {nodes: 1, vcpu: 4, required.vcpu: 4}}
  - name: 80,000 TLS connections take 10 GiB, and the system one
    inputs: {connections: 80k}
    expect: {proxy: {nodes: 2, memory_mib: 11264}}
