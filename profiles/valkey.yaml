format_version: 1
name: valkey
title: Valkey or Redis
doc: >-
  One primary with standbys, each of which holds all the data. The memory for a key is that of a string. Cluster mode
  isn't covered, so size each shard as a service.

sources:
  efficiency:
    title: Memory efficiency in Valkey 8
    publisher: Valkey
    year: 2024
    reference: valkey-io/valkey-io.github.io at 0110bd7, content/blog/2024-08-29-valkey-memory-efficiency-8-0.md
  manual:
    title: Valkey's documentation
    publisher: Valkey
    reference: valkey-io/valkey-doc at fe8f96a, topics/faq.md, benchmark.md and sentinel.md
  elasticache:
    title: ElastiCache's user guide
    publisher: AWS
    reference: awsdocs/amazon-elasticache-docs, doc_source/redis/nodes-select-size.md and redis-memory-management.md
  trial:
    title: sizer's own trial
    tested_on: Valkey 9.1.0 with jemalloc 5.3
    reference: docs/reference/measurements.md

inputs:
  keys: {demand: count, stored: true, example: 2M}
  data: {demand: size, stored: true, placeholder: 2 GiB, doc: "The server's own used_memory, where it is more than the keys give"}
  operations: {demand: rate, aliases: [ops, commands, requests], doc: "Simple commands, such as GET and SET", example: 10k}
  key_size: {traffic: size, label: key size, default: 32 B, assumed: true, doc: The mean}
  value_size: {traffic: size, label: value size, default: 1 kB, assumed: true, doc: The mean, example: 500 B}
  expiry: {traffic: flag, default: false, doc: Whether keys have a time to live, example: true}
  pipelining: {traffic: flag, default: false, doc: Whether clients send 16 commands at a time}
  snapshots: {deployment: flag, default: true, doc: "Whether it forks while writes are heavy, to save or to copy itself to a standby"}
  maxmemory:
    placeholder: 4 GiB
    deployment: size
    optional: true
    doc: Its limit on data, if that isn't the planned one
    set_by: [{name: maxmemory, decimal: true}]
  eviction:
    deployment: choice
    of: [none, volatile, all]
    default: none
    doc: The keys that it drops at its maxmemory; volatile ones are those that expire
    set_by: [{name: maxmemory-policy, means: {noeviction: none, "volatile-*": volatile, "allkeys-*": all}}]
  nic: {deployment: bandwidth, label: NIC speed, default: 10 Gbps, assumed: true, positive: true, link_speed: true}

figures:
  empty: {doc: A server with no keys, value: 3 MB, per: node, source: manual, section: memory footprint}
  key_overhead:
    doc: Beside the key and the value's block, on release 7.2. Later ones need less.
    value: 67.1 B
    per: item
    grade: derived
    source: efficiency
    section: Memory Usage
    note: 727,339,288 B for 6,318,941 keys, less a key of 16 B and a block of 32 B for each
  header: {doc: The most that a string needs beside its text, value: 10 B, per: item, grade: measured, source: trial, section: Valkey's memory}
  spacing:
    doc: The allocator's blocks come in four sizes for each doubling, which are this far apart
    unit: B
    per: item
    grade: measured
    source: trial
    section: Valkey's memory
    columns:
      by: min(max((value_size + header) / 1 B, 128), 4194304)
      at: [128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 131072, 262144, 524288, 1048576, 2097152, 4194304]
      between: next
      outside: nearest
    values: [16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 131072, 262144, 524288]
  least_waste: {value: 10%, per: item, grade: assumed, note: "what blocks add on average, where values differ in size"}
  most_waste: {value: 25%, per: item, grade: measured, source: trial, section: Valkey's memory}
  expiry_overhead: {value: 40 B, per: item, grade: measured, source: trial, section: Valkey's memory}
  single_rate: {doc: Commands on one thread, value: 107000/s, per: node, grade: measured, source: trial, section: Valkey's commands}
  pipelined_rate: {doc: In pipelines of 16, value: 620000/s, per: node, grade: measured, source: trial, section: Valkey's commands}
  memory_without_keys: {value: 1 GiB, per: node, grade: assumed, note: the rate of commands says nothing of the data}
  with_snapshots: {doc: The share of memory for data, value: 50%, per: node, source: elasticache, section: Choosing Your Node Size}
  without_snapshots: {doc: The share of memory for data, value: 75%, per: node, source: elasticache, section: reserved memory}

let:
  block: ceil((value_size + header) / spacing) * spacing
  each_value: max(block, value_size * (1 + (least_waste if value_size < 4 MiB else most_waste)))
  each_key: key_size + each_value + key_overhead + (expiry_overhead if expiry else 0)
  stored: max(data, keys * each_key)
  for_data: with_snapshots if snapshots else without_snapshots
  # A cache that evicts may be full, so only its maxmemory must fit.
  evicts: maxmemory > 0 and (eviction == 'all' or (eviction == 'volatile' and expiry))
  kept: stored * (0 if evicts else 1)
  threads: operations / (pipelined_rate if pipelining else single_rate)

roles:
  server:
    node_name: server
    ha: active-standby
    shapes: {vcpu: [1], memory_step: 256 MiB, any_vcpu: true}
    planned_memory: {value: memory_without_keys, without: [keys, data], doc: 1 GiB}
    rules:
      cpu: {load: threads / node.vcpu}
      commands: {when: operations > 0, label: command thread, load: threads}   # more cores don't speed it up
      nic: {label: NIC, load: operations * value_size / nic}
      memory: {each_node: "max(empty, maxmemory / for_data) if evicts else empty", shared: kept, usable: for_data}
      maxmemory: {when: maxmemory > 0 and not evicts, load: stored / maxmemory}
    on_resize: replace the standbys, and then fail over
    notes:
      - {code: not-sized, message: "any disk for its snapshots isn't in this plan"}
      - {code: weak-source, when: operations > 0, message: "its rate of commands was measured for GET and SET on one machine, over loopback and with no TLS"}
    settings:
      maxmemory: {input: maxmemory, value: maxmemory if maxmemory > 0 else floor(node.memory * for_data / 1 B) * 1 B, unit: B}
    estimates:
      used_memory: {value: "empty + (min(stored, maxmemory) if evicts else stored)", unit: MB}
      traffic: {value: operations * value_size, unit: Gb/s}

management:   # the manual asks for three, and gives no size, so that is assumed
  - {node_name: Sentinel, nodes: 3, vcpu: 0.25, memory: 256 MiB, for_standby: true}

metrics:
  grade: tried
  source: Valkey 9.1.0, with redis_exporter 1.45
  note: the busiest server counts, since standbys repeat the primary's data and writes
  nodes: count(redis_uptime_in_seconds{$labels})
  queries:
    data: max(max_over_time(redis_memory_used_bytes{$labels}[$step]))
    operations: max(rate(redis_commands_processed_total{$labels}[$step]))

examples:
  - name: the blog's 6,318,941 keys take 727.3 MB, on top of an empty server's 3
    inputs: {keys: 6318941, key_size: 16 B, value_size: 16 B}
    expect: {server: {nodes: 2, estimates.used_memory.value: 730.31}}
  - name: ElastiCache's 12 GiB take 24 when writes are heavy, and one step more for the server itself
    inputs: {data: 12 GiB}
    expect: {server: {memory_mib: 24832, required.memory_mib: 12288}}
  - name: each of its two shards takes 12
    inputs: {data: 6 GiB}
    expect: {server: {memory_mib: 12544}}
  - name: the manual's 100,000 commands of 4 kB make 3.2 Gb/s
    inputs: {operations: 100k, value_size: 4 kB, pipelining: true}
    expect: {server: {estimates.traffic.value: 3.2}}
