"""Proposed fleets, read from YAML, from sizer's own output and from Terraform plans."""
