"""Proposals from the output of `terraform show -json`."""
