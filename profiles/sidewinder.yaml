format_version: 1
name: sidewinder
title: Secure Computing Sidewinder 5.2
doc: A hybrid firewall. It is bound by its bus, so more cores add nothing.
architectures: [amd64]

sources:
  paper:
    title: Sidewinder Performance Measurements
    publisher: Secure Computing
    year: 2002
    tested_on: one firewall with two 2 GHz Xeon processors and 512 MB

inputs:
  throughput:
    demand: bandwidth
    label: traffic
    aliases: [bandwidth]
    of: capacity
    doc: Traffic through each kind of filtering
    example: {packet-filter: 400 Mbps, application-proxy: 50 Mbps}
  http_connections:
    demand: rate
    label: new HTTP connections
    doc: New connections through the HTTP proxy
    example: 500/s

figures:
  filter_rate: {doc: Stateful packet filtering, value: 635.2 Mb/s, per: node, section: Table 1}
  proxy_rate: {doc: The generic TCP proxy, value: 361.6 Mb/s, per: node, section: Table 1}
  connection_rate: {doc: New HTTP connections, value: 2010.8/s, per: node, section: Table 1}
  slow_wire: {doc: "The 10 Mbit test, on a bare wire", value: 11.52 Mb/s, per: node, section: 10 Mbit/sec results}
  slow_application: {doc: The same through the application proxy, value: 5.54 Mb/s, per: node, section: Table 2}
  slow_smartfilter: {doc: The same with SmartFilter, value: 5.39 Mb/s, per: node, section: Table 2}
  capacity:
    per: node
    section: Tables 1 and 2
    values:
      packet-filter: {formula: filter_rate, grade: published}
      generic-proxy: {formula: proxy_rate, grade: published}
      application-proxy: {formula: proxy_rate * slow_application / slow_wire}
      smartfilter: {formula: proxy_rate * slow_smartfilter / slow_wire}

roles:
  firewall:
    node_name: firewall
    shapes: [{vcpu: 2, memory: 512 MB}]
    rules:
      traffic: {load: sum(throughput / capacity) + http_connections / connection_rate}
    notes:
      - code: test-conditions
        message: >-
          one firewall was tested: clustering and "unlimited" filtered connections were not measured,
          and concurrent connections were not published
      - code: derived-figure
        when: throughput['application-proxy'] + throughput['smartfilter'] > 0
        message: >-
          the application proxy's capacity is a ratio from 10 Mbit tests that their load generators
          limited, so it is optimistic

examples:
  - name: each published figure fills one firewall
    inputs: {throughput: {packet-filter: 635.2 Mbps, generic-proxy: 361.6 Mbps}, http_connections: 2010.8}
    policy: {survive: none}
    expect: {firewall: {nodes: 3, vcpu: 2, memory_mib: 512}}
