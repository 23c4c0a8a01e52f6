format_version: 1
name: etcd
title: etcd
doc: A quorum of members, each of which holds all the data. Their size is the guide's tier for the load.

sources:
  hardware:
    title: etcd's hardware recommendations
    publisher: The etcd authors
    year: 2021
    reference: etcd-io/website at f45bc95, content/en/docs/v3.5/op-guide/hardware.md
  faq:
    title: etcd's FAQ
    publisher: The etcd authors
    reference: etcd-io/website at 000225b, content/en/docs/v3.5/faq.md

inputs:
  requests: {demand: rate, aliases: [rps, qps], example: 500/s}
  clients: {demand: count, aliases: [connections], example: 200}
  data: {demand: size, stored: true, doc: The database's size, example: 300 MB}
  quota:
    placeholder: 2 GiB
    deployment: size
    optional: true
    doc: The limit on the database, if it isn't the planned one
    set_by:
      - {name: quota-backend-bytes, means: &default {"0": 2 GiB}}
      - {name: ETCD_QUOTA_BACKEND_BYTES, means: *default}
    unset: 2 GiB

figures:
  # The guide's last tier has no upper end. It is for three times the Kubernetes nodes of the one before.
  by_requests:
    unit: /s
    source: hardware
    section: Example hardware configurations
    note: the last tier is taken to end at three times the one before
    spare_nodes: 0
    tiers:
      - {up_to: 200, nodes: 1, vcpu: 2, memory: 8 GiB}
      - {up_to: 1000, nodes: 1, vcpu: 4, memory: 16 GiB}
      - {up_to: 10k, nodes: 1, vcpu: 8, memory: 32 GiB}
      - {up_to: 30k, nodes: 1, vcpu: 16, memory: 64 GiB}
  by_clients:
    source: hardware
    section: Example hardware configurations
    note: the last tier is taken to end at three times the one before
    spare_nodes: 0
    tiers:
      - {up_to: 100, nodes: 1, vcpu: 2, memory: 8 GiB}
      - {up_to: 500, nodes: 1, vcpu: 4, memory: 16 GiB}
      - {up_to: 1500, nodes: 1, vcpu: 8, memory: 32 GiB}
      - {up_to: 4500, nodes: 1, vcpu: 16, memory: 64 GiB}
  by_data:
    source: hardware
    section: Example hardware configurations
    note: the last tier ends at the largest quota that the FAQ advises
    spare_nodes: 0
    tiers:
      - {up_to: 100 MB, nodes: 1, vcpu: 2, memory: 8 GiB}
      - {up_to: 500 MB, nodes: 1, vcpu: 4, memory: 16 GiB}
      - {up_to: 1 GB, nodes: 1, vcpu: 8, memory: 32 GiB}
      - {up_to: 8 GiB, nodes: 1, vcpu: 16, memory: 64 GiB}
  iops:
    doc: The concurrent IOPS of the guide's disks on AWS
    per: node
    source: hardware
    section: Example hardware configurations
    columns: {by: "min(max(node.vcpu, 2), 16)", at: [2, 4, 8, 16], between: previous, outside: nearest}
    values: [3600, 6000, 8000, 16000]
  default_quota: {value: 2 GiB, per: node, source: faq, section: system requirements}
  most_members: {value: 7, per: fleet, source: faq, section: maximum cluster size}
  disk_factor: {value: 4, per: item, grade: assumed, note: "the database, its copy during a defragmentation, a snapshot and the log"}

roles:
  member:
    node_name: member
    quorum: true
    shapes: {vcpu: [2, 4, 8, 16], memory_step: 1 GiB, any_vcpu: true}
    rules:
      requests: {tier: by_requests, demand: requests}
      clients: {tier: by_clients, demand: clients}
      data: {tier: by_data, demand: data}
      quota: {when: quota > 0, load: data / quota}
      disk: {disk: data * disk_factor, min_disk: default_quota * disk_factor}
    on_resize: replace one member at a time
    warnings:
      - code: untested-size
        when: fleet.nodes > most_members
        message: the FAQ advises {most_members} members at most, since each one slows writes
    notes:
      - {code: weak-source, message: "the guide's tiers are starting points, and a slow disk matters more: it pairs this size with {iops} IOPS"}
    settings:
      quota-backend-bytes:
        input: quota
        value: quota if quota > 0 else max(default_quota, ceil(data / fleet.max_utilization / 1 GiB) * 1 GiB)
        unit: B

metrics:
  grade: tried
  source: etcd 3.4.16
  note: no metric counts clients, so give those yourself
  nodes: count(etcd_server_has_leader{$labels})
  queries:
    requests: sum(rate(grpc_server_started_total{$labels}[$step]))
    data: max(max_over_time(etcd_mvcc_db_total_size_in_bytes{$labels}[$step]))

examples:
  - name: the guide's small cluster
    inputs: {clients: 99, requests: 199, data: 99 MB}
    expect: {member: {nodes: 3, vcpu: 2, memory_mib: 8192}}
  - name: its medium one
    inputs: {clients: 499, requests: 999, data: 499 MB}
    expect: {member: {nodes: 3, vcpu: 4, memory_mib: 16384}}
  - name: its large one
    inputs: {clients: 1499, requests: 9999, data: 999 MB}
    expect: {member: {nodes: 3, vcpu: 8, memory_mib: 32768}}
  - name: its extra large one, with a quota of 3 GiB
    inputs: {clients: 1501, requests: 10001, data: 3 GiB}
    expect: {member: {nodes: 3, vcpu: 16, memory_mib: 65536, settings.quota-backend-bytes: 3221225472}}
