# The workload behind the Terraform examples.
policy: {max_utilization: 70%, zones: 3, survive: zone}
services:
  edge:
    profile: avi
    inputs: {tps: 20k, cipher: ec, throughput: 5 Gbps}
    # Unpinned, a small change of load could change the node size, and Terraform would replace every node.
    pin:
      service_engine: {vcpu: 8}
    proposed:
      service_engine:
        terraform: terraform_data.engine
        attributes: {vcpu: input.vcpu, memory_mib: input.memory_mib}
