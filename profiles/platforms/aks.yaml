# For release 1.29 and later, with CNI Overlay. With another network, give the pool its `max_pods`.
# docs/reference/platforms.md describes these keys.
title: AKS
runs: pods
machines: azure
pool_labels: [kubernetes.azure.com/agentpool, agentpool]
has_system_pods: true
sources:
  karpenter: {title: "Karpenter for Azure's default memory overhead", reference: Azure/karpenter-provider-azure at 352646f}
  reservations: {title: Node resource reservations in AKS, reference: "MicrosoftDocs/azure-aks-docs at fb060ab, node-resource-reservations.md"}
  network: {title: IP address planning for AKS, reference: "MicrosoftDocs/azure-aks-docs at fb060ab, concepts-network-ip-address-planning.md"}
max_pods: {value: 250, source: network}
reserved:
  the kernel: {memory: 7.5% * host.memory, source: karpenter}
  the kubelet:   # the page writes MB, which is read as the larger MiB
    vcpu: interpolate(host.vcpu, 0, 0, 1, 0.06, 2, 0.1, 4, 0.14, 8, 0.18)
    memory: min(20 MiB * host.max_pods + 50 MiB, 25% * host.memory)
    source: reservations
  eviction: {memory: 100 MiB, source: reservations}
