format_version: 1
title: Our racks
runs: VMs
machines: aws
pool_labels: [example.com/rack]
has_system_pods: false
sources: {lab: {title: Our own measurement, year: 2026}}
let: {agents: 2}
reserved:
  the hypervisor: {vcpu: agents, memory: 4 GiB + 2% * host.memory, source: lab}
  spare cores: {vcpu: "1 if host.is_arm or host.is_burstable else 0 * host.vcpu", memory: 1 MiB * host.max_pods}
max_pods: {value: "max(host.listed_pods, 200)", source: lab}
