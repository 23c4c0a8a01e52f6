"""What a verdict takes on trust, and the link that a node is judged with."""

import pytest

from tests.deployed.terraform.test_plans import plan_of
from tests.helpers import codes, run, unwrapped, verdict, workload

ENGINES = "proposed: {{service_engine: {{nodes: 3, {}}}}}"
ZONES = "policy: {zones: 3, survive: zone}"


@pytest.mark.parametrize(
    ("inputs", "size", "top", "assumed"),
    [
        ("throughput: 1 Gbps", "vcpu: 8, memory: 16 GiB", ZONES, ["zones", "disk", "link"]),
        ("throughput: 1 Gbps, nic: 5 Gbps", "vcpu: 8, memory: 16 GiB, zones: 3", ZONES, ["disk"]),
        ("throughput: 1 Gbps", "machine: c6i.2xlarge, disk: 40 GB", "", []),
        ("requests: 1k", "vcpu: 8, memory: 16 GiB, disk: 40 GB", "", []),
        ("throughput: 1 Gbps", "vcpu: 8, memory: 16 GiB, disk: 40 GB", "machines: {from: aws, allow: c6i.*}", []),
    ],
)
def test_only_what_the_verdict_rests_on_is_listed(inputs, size, top, assumed):
    assert codes(verdict("avi", inputs, ENGINES.format(size), top=top).assumed) == assumed


@pytest.mark.parametrize("format", ["table", "json", "markdown", "github", "junit"])
def test_every_format_shows_it_and_only_assume_nothing_refuses_it(format):
    file = workload(
        "secure-gateway", "sessions: 1", "proposed: {gateway: {nodes: 3, vcpu: 4, memory: 1 GiB}}", top=ZONES
    )
    passed = unwrapped(run("check", file, "-f", format, "--strict").stdout)
    refused = run("check", file, "-f", format, "--assume-nothing", exits=1).stdout
    assert "zones (assumed even over 3;" in passed
    mark = {"json": '"ok": false', "github": "::error ", "junit": "<failure"}.get(format, "FAIL")
    assert (mark in passed, mark in refused) == (False, True)


def test_a_size_takes_the_slowest_link_of_the_allowed_machines():
    proposed = "proposed: {server: {nodes: 2, vcpu: 8, memory: 16 GiB}}"
    machines = "machines: {from: aws, allow: [c6i.2xlarge, c6in.2xlarge, c6i.large]}"
    # 1,000 replies of 100 kB are 800 Mb/s, and a c6i.2xlarge sustains 3,125.
    assert verdict("nginx", "requests: 1k, reply_size: 100 kB", proposed, top=machines).max_scale == 3.906


@pytest.mark.parametrize(("other", "max_scale"), [("c6i.2xlarge", 0.156), ("c6in.32xlarge", 0.5)])
def test_a_node_of_unknown_bandwidth_borrows_none(other, max_scale):
    plan = plan_of({f"aws_instance.x[{n}]": {"instance_type": name} for n, name in enumerate([other, "c3.2xlarge"])})
    # HAProxy's default link is 20 Gb/s, and one node can forward half of that.
    found = verdict(
        "haproxy", "http_throughput: 20 Gbps", "proposed: {proxy: {terraform: aws_instance.x}}", against=plan
    )
    assert (found.max_scale, codes(found.assumed)) == (max_scale, ["link"])


@pytest.mark.parametrize(("disks", "ok"), [([10, 10], False), ([10, 15], True)])
def test_a_virtual_machines_disks_add_up(disks, ok):
    values = {"num_cpus": 2, "memory": 8192, "disk": [{"size": size} for size in disks]}
    plan = plan_of({f"vsphere_virtual_machine.x[{n}]": values for n in range(2)})
    proposed = "proposed: {service_engine: {terraform: vsphere_virtual_machine.x}}"
    assert verdict("avi", "requests: 1", proposed, against=plan).ok is ok  # 2 × 8 + 5 GB
