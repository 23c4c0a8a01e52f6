# Every key of the workload format.
format_version: 1
name: fixture
policy: {max_utilization: 80%, zones: 2, survive: zone, min_nodes: 2, optimize: balanced}
growth: {rate: 50%, years: 1}
scenarios:
  peak: {scale: 1.5, policy: {survive: none}}
  heavy: {set: {services.widgets.inputs.kind: large}}
services:
  widgets:
    profile: extended.yaml
    inputs: {requests: 48k/min, kind: {tiny: 75%, huge: 25%}, sessions: 2k, traffic: {in: 200 Mbps}, mode: safe}
    pin: {front: {vcpu: 4}}
    accept: [substituted-figure]
    proposed:
      front: {nodes: 4, vcpu: 4, memory: 8 GiB}
      back: {nodes: 16, vcpu: 2, memory: 4 GiB}
      store: {nodes: 1, vcpu: 1, memory: 1 GiB, disk: 10 GB}
  priced:
    profile: profile.yaml
    inputs: {requests: 2000, kind: small}
    policy: {optimize: cost}
    growth: {rate: 0%, years: 0}
    machines: {from: machines.csv, allow: ["*"], front: {prices: {big: 40}}}
    proposed: {front: {nodes: 2, machine: big}}
