"""Kubernetes' own rules, over typed objects that are read from manifests or converted from a Terraform plan."""
