format_version: 1
name: generic
title: Any service, by what it uses
doc: >-
  A service of your own that spreads its load evenly over like replicas. It has no benchmark, so you give the CPU and
  memory that it uses, or observe them.

sources:
  margins:
    title: The default memory margins of krr and of the Vertical Pod Autoscaler
    reference: robusta-dev/krr at d6baa74; the flag recommendation-margin-fraction in kubernetes/autoscaler

inputs:
  cpu: {demand: vcpu, label: usage, aliases: [vcpu, cores], doc: vCPU used by all replicas together, example: 2}
  memory:
    traffic: memory
    optional: true
    label: memory per replica
    aliases: [ram, mem]
    doc: The most that one replica uses
    example: 512 MiB
  memory_margin:
    traffic: share
    default: 15%
    doc: Added to memory; the default is that of krr and of the Vertical Pod Autoscaler

roles:
  server:
    node_name: replica
    shapes:
      vcpu: [0.1, 0.25, 0.5, 1, 2, 4, 8, 16]
      memory_step: 64 MiB
      any_vcpu: true
      safe_vcpu: 1   # the service may be single-threaded
    rules:
      cpu: {load: cpu / node.vcpu}
      memory: {when: memory > 0, each_node: memory * (1 + memory_margin)}
    notes:
      - {code: not-sized, when: memory == 0, message: "memory isn't sized or judged, since the input `memory` is left out"}
      - {code: large-nodes, when: node.vcpu > 1, message: "a replica of {node.vcpu} vCPU helps only a service that can use that many cores"}

examples:
  - name: 6.5 / 70% takes 10 of 15 replicas, and 900 MiB x 1.15 is 1,035
    inputs: {cpu: 6.5, memory: 900 MiB}
    policy: {max_utilization: 70%, zones: 3, survive: zone}
    expect: {server: {nodes: 15, vcpu: 1, memory_mib: 1088, required.vcpu: 6.5}}
    warns: []
  - name: 0.3 / 0.25 makes two small replicas, and a spare
    inputs: {cpu: 300m, memory: 100 MiB}
    pin: {server: {vcpu: 250m}}
    expect: {server: {nodes: 3, vcpu: 0.25, memory_mib: 128}}
