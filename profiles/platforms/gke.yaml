# docs/reference/platforms.md describes these keys.
title: GKE
runs: pods
machines: gcp
pool_labels: [cloud.google.com/gke-nodepool]
has_system_pods: true
sources:
  autoscaler: {title: "The Cluster Autoscaler's model of a GCE node", reference: "kubernetes/autoscaler at 55c37cd, cluster-autoscaler/cloudprovider/gce"}
  sizes: {title: "Google's plan-node-sizes, as Karpenter for GCP restates it", reference: "cloudpilot-ai/karpenter-provider-gcp at 417f047, pkg/utils/utils.go"}
  many_pods: {title: "Google's plan-node-sizes, as Harvester restates it", reference: "harvester/harvester-installer, calculateCPUReservedInMilliCPU"}
let:
  bounce_buffer: 64 MiB if host.memory > 3 GiB else 0
  on_small_hosts: 8 MiB if host.memory <= 8 GiB else 0
  by_cores: interpolate(host.vcpu, 0, 0, 1, 0.06, 2, 0.07, 4, 0.08, 8, 0.09)
  by_memory: 1 GiB * interpolate(host.memory / 1 GiB, 0, 0, 4, 1, 8, 1.8, 16, 2.6, 128, 9.32, 228, 11.32)
max_pods: {value: 110, source: autoscaler}
reserved:
  the kernel:
    memory: host.memory / 64 + 16 MiB + bounce_buffer + on_small_hosts + min(0.175% * host.memory, 248 MiB)
    source: autoscaler
  the kubelet:   # the shared-core E2 types are the burstable ones that have two vCPU
    vcpu: 1.06 if host.is_burstable and host.vcpu == 2 else by_cores
    memory: by_memory if host.memory > 1 GiB else 255 MiB
    source: sizes
  the share for over 110 pods: {vcpu: 0.4 if host.max_pods > 110 else 0, source: many_pods}
  eviction: {memory: 100 MiB, source: sizes}
