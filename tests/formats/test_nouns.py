"""Nodes are called what their users call them."""

import pytest

from tests.helpers import run, unwrapped, workload, write

PODS = "pools: {main: {platform: kubernetes, size: {vcpu: 16, memory: 64 GiB}}}"
VMS = "pools: {main: {platform: vsphere, size: {vcpu: 16, memory: 64 GiB}}}"


@pytest.mark.parametrize(
    ("pools", "off_the_pool", "noun"),
    [("", "", "nodes"), (PODS, "", "pods"), (VMS, "", "VMs"), (PODS, ", pool: none", "pods and machines")],
)
@pytest.mark.parametrize("command", ["plan w.yaml", "forecast w.yaml", "diff w.yaml w.yaml"])
def test_a_total_counts_what_all_the_roles_run_as(command, pools, off_the_pool, noun):
    api = "api: {profile: generic, inputs: {cpu: 0.5}, pin: {server: {nodes: 3}}}"
    login = f"login: {{profile: keycloak, inputs: {{logins: 5}}, pin: {{server: {{nodes: 2}}}}{off_the_pool}}}"
    write("w.yaml", f"{pools}\nservices:\n  {api}\n  {login}\n")
    assert f": 5 {noun}, " in unwrapped(run(*command.split()).stdout)


def test_a_product_with_no_word_of_its_own_has_pods_beside_kubernetes():
    assert "node" not in run("plan", workload("haproxy", "tps: 1000", top=PODS)).stdout
    requests = {"requests": {"cpu": 1, "memory": "1Gi"}}
    spec = {"replicas": 2, "template": {"spec": {"containers": [{"name": "app", "resources": requests}]}}}
    write("m.yaml", {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "app"}, "spec": spec})
    file = workload("haproxy", "tps: 2600", "proposed: {proxy: {kubernetes: Deployment/app}}")
    text = unwrapped(run("check", file, "--against", "m.yaml", exits=1).stdout)
    assert "CPU reaches 200% of each pod's 1 vCPU with one pod down" in text  # 2,600 / 1,300 on the one that is left


def test_a_large_total_of_memory_is_in_tib():
    file = workload("haproxy", "tps: 1", "pin: {proxy: {nodes: 48, vcpu: 1, memory: 64 GiB}}")
    assert "48 vCPU, 3 TiB" in unwrapped(run("plan", file).stdout)
