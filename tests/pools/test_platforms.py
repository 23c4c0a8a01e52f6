"""What each platform leaves of a host, against real nodes and the providers' own figures."""

import pytest

import sizer
from tests.helpers import refusal, write

# From 2i2c-org/infrastructure at 1097ae3, node-capacity-info.json: allocatable vCPU and MiB.
REAL_NODES = [
    ("gke", "gcp", "n1-highmem-4", 3.92, 22_725, 22_705),
    ("gke", "gcp", "n2-highmem-4", 3.92, 28_404, 28_373),
    ("gke", "gcp", "n2-highmem-32", 31.85, 245_841, 245_455),
    ("eks", "aws", "r5.xlarge", 3.92, 30_635, 29_317),
    ("eks", "aws", "r5.4xlarge", 15.89, 124_409, 118_313),
]


def planned(pool, **options):
    write("w.yaml", f"pools: {{main: {{{pool}}}}}\nservices: {{app: {{profile: generic, inputs: {{cpu: 0.1}}}}}}")
    return sizer.plan(sizer.load_workload("w.yaml", **options)).pools["main"]


@pytest.mark.parametrize(("platform", "catalogue", "machine", "vcpu", "had", "by_formula"), REAL_NODES)
def test_a_real_node_had_at_least_what_is_promised(platform, catalogue, machine, vcpu, had, by_formula):
    usable = planned(f"platform: {platform}, machines: {{from: {catalogue}, allow: [{machine}]}}").usable
    assert (usable.vcpu, usable.memory_mib) == (vcpu, pytest.approx(by_formula, abs=2))
    assert usable.memory_mib <= had


@pytest.mark.parametrize(
    ("vcpu", "millicores"), [(1, 60), (2, 100), (4, 140), (8, 180), (16, 260), (32, 420), (64, 740)]
)
def test_the_cpu_that_aks_publishes(vcpu, millicores):
    assert (
        planned(f"platform: aks, size: {{vcpu: {vcpu}, memory: 64 GiB}}").usable.vcpu
        == (1000 * vcpu - millicores) / 1000
    )


@pytest.mark.parametrize(
    ("machine", "pods"), [("m5.large", 29), ("r5.xlarge", 58), ("r5.4xlarge", 110), ("m5.8xlarge", 234)]
)
def test_a_node_group_runs_what_its_network_allows_up_to_a_cap(machine, pods):
    assert planned(f"platform: eks, machines: {{from: aws, allow: [{machine}]}}").usable.pods == pods


def test_a_small_host_has_no_more_than_a_real_one_had():
    """A real c5.large had 3,034 MiB. 4,096 less 389.1 for the kernel, 574 for the kubelet and 100 is 3,032."""
    assert planned("platform: eks, machines: {from: aws, allow: [c5.large]}").usable.memory_mib == 3032


@pytest.mark.parametrize(("pods", "vcpu"), [(110, 3.92), (111, 3.52)])
def test_gke_keeps_more_cpu_back_for_over_110_pods(pods, vcpu):
    assert planned(f"platform: gke, max_pods: {pods}, size: {{vcpu: 4, memory: 16 GiB}}").usable.vcpu == vcpu


@pytest.mark.parametrize(("reserved", "says"), [("", True), (", reserved: {vcpu: 200m}", False)])
def test_a_plan_from_no_files_says_that_it_keeps_no_room_for_daemon_sets(reserved, says):
    notes = planned(f"platform: eks, size: {{vcpu: 4, memory: 16 GiB}}{reserved}").notes
    assert any("DaemonSets" in note.message for note in notes) == says


def test_a_platform_of_your_own():
    write(
        "ours/platforms/rack.yaml", "{title: Rack, runs: VMs, reserved: {agents: {vcpu: 2, memory: host.memory / 8}}}"
    )
    pool = planned("platform: rack, size: {vcpu: 16, memory: 64 GiB}", profile_dirs=["ours"])
    assert (pool.usable.vcpu, pool.usable.memory_mib, pool.usable.pods) == (14, 56 * 1024, None)
    assert "agents" in pool.notes[0].message


@pytest.mark.parametrize(
    ("pool", "said"),
    [
        ("platform: esk, size: {vcpu: 4, memory: 8 GiB}", "'eks'"),
        ("platform: eks", "nothing says what its hosts are"),
        ("platform: eks, size: {vcpu: 4, memory: 8 GiB}, machines: {from: aws}", "both"),
        ("platform: vsphere, size: {vcpu: 4, memory: 8 GiB}, overcommit: 0.5", "under 1"),
    ],
)
def test_a_faulty_pool_is_refused_with_its_line(pool, said):
    message = refusal(planned, pool)
    assert (message.startswith("w.yaml:1:"), said in message) == (True, True), message
