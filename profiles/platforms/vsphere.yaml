# docs/reference/platforms.md describes these keys.
title: vSphere
runs: VMs
sources:
  licensing:
    title: Counting cores for VMware Cloud Foundation and vSphere Foundation
    publisher: Broadcom
    reference: knowledge base, article 313548
licensed_cores: {for_each_socket: 16, source: licensing}
reserved:
  the hypervisor: {vcpu: 10% * host.vcpu, memory: 10% * host.memory}   # with no source, this is graded `assumed`
