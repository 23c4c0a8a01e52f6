format_version: 1
name: postgresql
title: PostgreSQL
doc: >-
  One primary with standbys of the same size. No benchmark carries over from one schema to another, so you give what
  the primary uses, or observe it.

sources:
  operator:
    title: CloudNativePG's resource management
    publisher: The CloudNativePG contributors
    reference: cloudnative-pg/cloudnative-pg at 0308b99, docs/src/resource_management.md
  manual:
    title: PostgreSQL 17's manual, Resource Consumption
    publisher: The PostgreSQL Global Development Group
    year: 2024
  overhead:
    title: Measuring the Memory Overhead of a Postgres Connection
    year: 2020
    reference: blog.anarazel.de, 7 October 2020

inputs:
  cpu: {demand: vcpu, label: usage, aliases: [vcpu, cores], doc: The vCPU that the primary uses at its peak, example: 2}
  working_set: {demand: size, stored: true, label: working set, doc: The tables and indexes that should stay in memory, example: 8 GiB}
  data: {demand: size, stored: true, doc: "All that is on its disk, with indexes, bloat and the write-ahead log", example: 100 GB}
  connections: {demand: count, doc: Connections open at once, example: 100}
  max_connections:
    placeholder: 200
    deployment: count
    optional: true
    doc: Its limit on connections, if that isn't the planned one
    set_by: [max_connections]
    unset: 100
  shared_buffers:
    placeholder: 2 GiB
    deployment: size
    optional: true
    doc: Its own cache, if that isn't the planned one
    set_by: [{name: shared_buffers, unit: 8 KiB}]
  synchronous_standbys:
    placeholder: 1
    deployment: count
    optional: true
    doc: The standbys that each commit waits for
    set_by:
      - name: synchronous_standby_names   # as in ANY 1 (a, b)
        means: {"[*]": 1, "1 (*": 1, "* 1 (*": 1, "2 (*": 2, "* 2 (*": 2}

figures:
  connection_memory: {doc: With huge pages, value: 2 MiB, per: item, source: overhead, section: Conclusion}
  work_mem: {doc: The default for one sort, value: 4 MiB, per: item, source: manual, section: work_mem}
  sorts: {value: 1, per: item, grade: assumed, note: for each connection at once}
  base_memory: {value: 256 MiB, per: node, grade: assumed, note: for the background processes}
  hot_share: {value: 10%, per: item, grade: assumed, note: the part of the data that should stay in memory}
  buffer_share: {value: 25%, per: node, source: operator, section: shared_buffers}

let:
  for_connections: connections * (connection_memory + sorts * work_mem)

roles:
  server:
    node_name: instance
    ha: active-standby
    standby: {needed: synchronous_standbys}
    shapes: {vcpu: [1, 2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128], memory_step: 1 GiB, any_vcpu: true}
    planned_memory: {value: data * hot_share, without: working_set, doc: a tenth of the data}
    rules:
      cpu: {load: cpu / node.vcpu}
      connections: {when: max_connections > 0, load: connections / max_connections}
      memory: {each_node: base_memory, shared: working_set + for_connections}
      buffers: {when: shared_buffers > 0, each_node: base_memory + shared_buffers, shared: for_connections}
      disk: {when: data > 0, disk: data}
    on_resize: replace the standbys, and then switch over
    notes:
      - {code: weak-source, message: "its size follows only from the usage that you give, and its IOPS aren't sized"}
    settings:
      shared_buffers:   # the server and the operator read a bare number differently
        value: floor((shared_buffers if shared_buffers > 0 else node.memory * buffer_share) / 1 MiB)
        suffix: MB
      max_connections:
        input: max_connections
        value: max_connections if max_connections > 0 else max(100, ceil(connections / fleet.max_utilization))

metrics:
  grade: read
  source: prometheus-community/postgres_exporter at dbb1987
  note: the largest instance counts; no metric gives the working set, and the size leaves out the write-ahead log
  queries:
    data: max(sum by (instance) (max_over_time(pg_database_size_bytes{$labels}[$step])))
    connections: max(sum by (instance) (max_over_time(pg_stat_activity_count{$labels}[$step])))

examples:
  - name: the operator's pod of 1 GiB has 256 MiB of buffers
    inputs: {cpu: 1, working_set: 512 MiB}
    expect: {server: {nodes: 2, vcpu: 1, memory_mib: 1024, settings.shared_buffers: 256MB}}
  - name: 256 MiB + (40 GiB + 200 × 6 MiB) / 70% is 59.1 GiB, and 500 GB / 70% is 715
    inputs: {cpu: 6, working_set: 40 GiB, data: 500 GB, connections: 200}
    policy: {max_utilization: 70%}
    expect: {server: {nodes: 2, vcpu: 12, memory_mib: 61440, disk_gb: 715, settings.max_connections: 286}}
