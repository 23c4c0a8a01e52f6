# docs/reference/platforms.md describes these keys.
title: EKS
runs: pods
machines: aws
pool_labels: [eks.amazonaws.com/nodegroup, karpenter.sh/nodepool]
has_system_pods: true
sources:
  karpenter: {title: "Karpenter's instance types", reference: "aws/karpenter-provider-aws at 1d92708, pkg/providers/instancetype/types.go"}
  ami: {title: "The EKS AMI's kubelet settings", reference: "awslabs/amazon-eks-ami at 81fec2e, nodeadm/internal/kubelet/config.go"}
  guide: {title: "Amazon EKS User Guide, managed node groups", reference: "awsdocs/amazon-eks-user-guide at 4d52b4d", year: 2024}
  small_host: {title: "A real c5.large, in Karpenter's tracker", reference: "github.com/aws/karpenter-provider-aws/issues/4163", year: 2023}
let:
  cap: 110 if host.vcpu < 30 else 250
  on_arm: 64 MiB if host.is_arm else 0
max_pods: {value: "min(host.listed_pods, cap) if host.listed_pods > 0 else cap", source: guide}
reserved:
  the kernel:   # large machines lose about 3%, so this errs on the safe side
    memory: on_arm + 7.5% * (host.memory - on_arm)
    source: karpenter
  the kernel's extra on a small host:   # a c5.large lost 388 of its 4,096 MiB in all
    memory: max(0 MiB, min(9.5% * host.memory, 390 MiB) - 7.5% * host.memory)
    source: small_host
  the kubelet:   # Amazon Linux reserves for the pods that the network allows, and Bottlerocket for those that are set
    vcpu: interpolate(host.vcpu, 0, 0, 1, 0.06, 2, 0.07, 4, 0.08, 8, 0.09)
    memory: 255 MiB + 11 MiB * max(host.listed_pods, host.max_pods)
    source: ami
  eviction: {memory: 100 MiB, source: ami}
