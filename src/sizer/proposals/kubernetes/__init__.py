"""Proposals from Kubernetes manifests: the output of `helm template`, `kustomize build` or `kubectl get`."""
