# Every key of the profile format.
format_version: 1
name: widget
title: Widget
doc: A made-up product.
architectures: [amd64]
accuracy: {median_error: 2%, worst_error: 9%, method: made up}
sources:
  guide: {title: Widget guide, publisher: Nobody, year: 2026, tested_on: nothing, reference: none}
inputs:
  requests: {demand: rate, doc: Requests, example: 100/s}
  sessions: {demand: count}
  traffic: {demand: bandwidth, of: [in, out]}
  kind: {traffic: mix, of: rate, required_with: requests, hint: See the guide.}
  mode: {deployment: choice, of: [plain, safe], default: plain}
  cache: {deployment: share, default: 50%, range: [10%, 90%], assumed: true}
  kept: {deployment: duration, default: 10 days, positive: true}
  link: {deployment: bandwidth, default: 1 Gbps, link_speed: true}
  wide: {deployment: flag, default: true}
figures:
  rate:
    doc: Requests
    columns: {by: node.vcpu, at: [2, 4, 8], between: linear, outside: proportional}
    unit: /s
    per: node
    source: guide
    section: [one, two]
    values:
      small: {values: [1000, NA, 4000], aliases: [tiny]}
      large: {value: 100, per: vcpu, grade: corrected, note: a slip}
      huge: {same_as: large}
  held: {by: mode, values: {plain: 4000, safe: 2000}, per: {cluster: 4}}
  session_size: {value: 1 MiB, per: item}
  record_size: {formula: session_size / 4, per: item}
  most_nodes: {value: 20, per: fleet, grade: assumed, note: a guess}
  rows: {spare_nodes: 1, tiers: [{up_to: 5000, nodes: 2, vcpu: 2, memory: 2 GB}, {up_to: 20k, nodes: 4, vcpu: 4, memory: 4 GB}]}
let:
  total: sum(traffic)
roles:
  front:
    shapes: {vcpu: [2, 4, 8], fallback_vcpu: [16], memory_step: 1 GiB, memory_up_to: 64 GiB}
    limits: {min_nodes: 2, max_nodes: most_nodes, min_vcpu: 1, max_vcpu: 16, min_memory: 1 GiB, max_memory: 128 GiB}
    scale_out: {pair: {up_to: 4}, mesh: {up_to: 20, when: wide, avoid: true, label: MESH}}
    rules:
      cpu: {load: requests * sum(kind / rate), idle: 5%}
      link: {when: "traffic['in'] > 0", load: total / link}
      memory: {each_node: 1 GiB, shared: sessions * session_size, usable: cache}
      sessions: {tier: rows, demand: sessions}
    warnings: [{code: many, when: fleet.nodes > 3, message: "{fleet.survivors} survive"}]
    notes: [{code: said, message: "{nodes_for(1)} nodes leave one"}]
    settings: {threads: "ceil(interpolate(node.vcpu, 0, 0, 1, 2))", cache_percent: {input: cache, unit: "%"}}
    estimates: {each: {value: total / fleet.survivors, unit: Mb/s, when: total > 0}}
  back:
    shapes: [{vcpu: 2, memory: 4 GiB}]
    rules:
      sessions: {load: sessions / held, measured_on: {vcpu: 2, memory: 4 GiB}}
  store:
    doc: One node
    when: mode == 'safe'
    singleton: true
    shapes: [{vcpu: 1, memory: 1 GiB}]
    rules:
      disk: {disk: sessions * record_size * kept / 1 day, min_disk: 10 GB}
examples:
  - {name: one, inputs: {sessions: 1000}, expect: {back: {nodes: 2}}, warns: []}
