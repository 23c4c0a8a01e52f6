# What platforms and add-ons do to pods. docs/reference/resource-types.md describes the keys.
# A kubernetes/addons.yaml in a folder of profiles adds to these.
format_version: 1

spot_labels:   # each with the values that it has on other hosts
  karpenter.sh/capacity-type: [on-demand, reserved]
  eks.amazonaws.com/capacityType: [ON_DEMAND, CAPACITY_BLOCK]
  cloud.google.com/gke-provisioning: [standard]
  cloud.google.com/gke-spot: ["false", ""]
  cloud.google.com/gke-preemptible: ["false", ""]
  kubernetes.azure.com/priority: [regular, ""]
  kubernetes.azure.com/scalesetpriority: [regular, ""]

control_plane_labels:   # as labels or as taints, each with who sets it
  node-role.kubernetes.io/control-plane: kubeadm, k3s and RKE2
  node-role.kubernetes.io/master: older releases of those
  node-role.kubernetes.io/controlplane: RKE
  node-role.kubernetes.io/etcd: RKE and RKE2

movable:   # add-ons' own workloads, as a pool's `movable` names them, each with why it can move
  kube-system/Deployment/omsagent-rs: AKS's monitoring mounts the sockets and logs of whichever host it is on
  kube-system/Deployment/ama-logs-rs: it is the same agent, under its later name
  longhorn-system/Deployment/csi-*: they mount only the driver's socket, which every host has

machine_labels:   # patterns of the labels that change with a Node's machine, each with who sets it
  "*/instance-*": Karpenter and EKS Auto Mode
  "*/sku-*": Karpenter on Azure
  "*/machine-family": GKE
  "*accelerator*": GKE, AKS and EKS
  "nvidia.com/*": NVIDIA's feature discovery
  "feature.node.kubernetes.io/*": Node Feature Discovery

sidecars:   # by the container's name
  istio-proxy:   # the requests are the defaults of Istio's injection template
    when: {sidecar.istio.io/inject: true, istio-injection: enabled, istio.io/rev: "?*"}
    unless: {sidecar.istio.io/inject: false, istio-injection: disabled}
    vcpu: {default: 100m, annotation: sidecar.istio.io/proxyCPU}
    memory: {default: 128Mi, annotation: sidecar.istio.io/proxyMemory}
  linkerd-proxy:
    when: {linkerd.io/inject: [enabled, ingress]}
  daprd:
    when: {dapr.io/enabled: true}

other_proxies:   # by the container's name, with its mesh; `init --from` passes over these and the sidecars
  consul-dataplane: Consul
  envoy-sidecar: Consul
  kuma-sidecar: Kuma

heaps:   # each setting that tells a process how much memory to use, with what a bare number stands for
  -Xmx: 1 B
  -Xms: 1 B
  -XX:MaxRAMPercentage: 1%   # of the memory limit
  GOMEMLIMIT: 1 B
  --max-old-space-size: 1 MiB
  --maxmemory: 1 B
  shared_buffers: 8 KiB

option_variables:   # those that may hold such a setting, so that no memory is lowered if their text isn't known
  "*JAVA*OPT*": Java
  "*JVM*": Java
  "*HEAP*": Java
  NODE_OPTIONS: Node.js
