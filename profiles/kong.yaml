format_version: 1
name: kong
title: Kong Gateway
doc: >-
  Kong Gateway 3.15 as an HTTPS proxy. The vendor measured one size of node, and no cost of handshakes or bandwidth.
  Other sizes are scaled by their vCPU.
architectures: [amd64, arm64]

sources:
  benchmarks:
    title: Kong Gateway performance testing benchmarks
    publisher: Kong
    year: 2026
    tested_on: one c5.4xlarge of 16 vCPU, with 16 workers
    reference: Kong/developer.konghq.com at bc1cd74, app/gateway/performance/benchmarks.md
  sizing:
    title: Kong Gateway resource sizing guidelines
    publisher: Kong
    reference: Kong/developer.konghq.com at bc1cd74, app/gateway/resource-sizing-guidelines.md

inputs:
  requests: {demand: rate, aliases: [rps, qps], doc: HTTPS requests, example: 150k}
  plugins:
    traffic: mix
    of: request_rate
    default: none
    doc: The plugins that a request passes through; both kinds of auth include the rate limit
  routes: {deployment: count, default: 1, positive: true, doc: "Routes, and as many consumers with auth"}
  workers:
    placeholder: 4
    deployment: count
    optional: true
    env: KONG_NGINX_WORKER_PROCESSES   # the vendor's chart sets it to 2, whatever the CPU request
    doc: Worker processes on a node, if not one for each vCPU

figures:
  request_rate:
    doc: HTTPS requests on the tested node
    unit: /s
    per: node
    source: benchmarks
    section: results for 3.15
    columns: {by: routes, at: [1, 100], between: linear, outside: nearest}
    values:
      none: [135319.9, 133140.2]
      rate-limit: [113803.1, 111321.3]
      key-auth: [100305.2, 96259.7]
      basic-auth: [96306.3, 92041.2]
  tested_vcpu: {value: 16, per: node, source: benchmarks, section: Test configuration}
  worker_memory: {doc: One worker for each core, value: 500 MB, per: vcpu, source: sizing, section: In-memory caching}

roles:
  gateway:
    node_name: gateway
    shapes: {vcpu: [2, 4, 8, 16], memory_step: 1 GiB}
    limits: {min_vcpu: 0}   # the vendor sets no least size, so a smaller node only warns
    rules:
      cpu: {load: requests * sum(plugins / request_rate) * tested_vcpu / node.vcpu}
      workers:   # each uses one core; with a worker for every core, the CPU runs out first
        when: workers > 0
        load: requests * sum(plugins / request_rate) * tested_vcpu / workers if workers < node.vcpu else 0
      memory: {each_node: worker_memory}
    notes:
      - code: scaled-figure
        when: node.vcpu < tested_vcpu
        message: only a node of {tested_vcpu} vCPU was measured, and one of {node.vcpu} is taken to do its share of that
      - code: test-conditions
        message: >-
          the benchmark gives no cost of handshakes or bandwidth, and the vendor's own sizing guide allows only
          1,250 to 5,000 requests a second for each core; memory is for the workers, without their cache
    settings:
      nginx_worker_processes: {input: workers, value: workers if workers > 0 else ceil(node.vcpu)}

examples:
  - name: the benchmark with no plugins fills its one node
    inputs: {requests: 135319.9}
    policy: {survive: none}
    expect: {gateway: {nodes: 1, vcpu: 16, memory_mib: 8192, required.vcpu: 16}}
  - name: with key auth on 100 routes, 200,000 / 96,259.7 makes three nodes and a spare
    inputs: {requests: 200k, plugins: key-auth, routes: 100}
    pin: {gateway: {vcpu: 16}}
    expect: {gateway: {nodes: 4}}
