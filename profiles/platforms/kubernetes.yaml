# docs/reference/platforms.md describes these keys.
title: Kubernetes
runs: pods
sources:
  kubelet: {title: "The kubelet's default of maxPods", publisher: Kubernetes}
max_pods: {value: 110, source: kubelet}
