import pytest

import sizer
from tests.helpers import codes, load, size, verdict

GATEWAY = "secure-gateway"


def gateways(nodes, vcpu=4, memory="1 GiB"):
    return f"proposed: {{gateway: {{nodes: {nodes}, vcpu: {vcpu}, memory: {memory}}}}}"


def test_every_failure_has_its_shortfall():
    found = verdict(GATEWAY, "sessions: 5000, logons: 70", gateways(3, "500m", "512 MiB"))
    assert [(each.constraint, each.shortfall, each.unit) for each in found.failures] == [
        ("sessions", 3, "survivors"), ("logons", 2, "survivors"), ("shape", 3.5, "vcpu"), ("shape", 512, "memory_mib"),
    ]  # fmt: skip
    assert (found.max_scale, size(found.smallest_change)) == (0, (6, 4, 1024))


@pytest.mark.parametrize(("sessions", "scale"), [(3000, 1), (2300, 1.304), (9000, 0.333), (1, 3000), (4_000_000, 0)])
def test_max_scale_is_rounded_down(sessions, scale):
    assert verdict(GATEWAY, f"sessions: {sessions}", gateways(4)).max_scale == scale


def test_a_tiers_boundary_is_not_held():
    proposed = "proposed: {access_gateway: {nodes: 2, vcpu: 2, memory: 16 GB}}"
    assert verdict("access-manager", "hits: 5000, basis: tables", proposed).max_scale == 1.999


def test_no_demand_limits_a_server_whose_disk_isnt_given():
    loaded = load(
        "access-manager", "daily_logins: 1k", "proposed: {analytics_server: {nodes: 1, vcpu: 8, memory: 24 GB}}"
    )
    checked = sizer.check(loaded).workloads[0].services["app"]
    found = checked.roles["analytics_server"]
    assert (found.max_scale, codes(found.assumed)) == (None, ["disk"])


def test_a_bigger_node_earns_no_more_than_was_measured():
    assert not verdict(GATEWAY, "sessions: 1001", gateways(2, 64, "256 GiB")).ok


def test_check_judges_the_end_of_the_growth_period_and_ignores_pins():
    loaded = load(
        GATEWAY, "sessions: 2000", gateways(4), "pin: {gateway: {nodes: 9}}", top="growth: {rate: 50%, years: 2}"
    )
    assert [sizer.check(loaded, at=month).ok for month in (None, 12, 13)] == [False, True, False]


@pytest.mark.parametrize(
    ("inputs", "fleet", "change"),
    [
        ("connections: 1M", "nodes: 2, vcpu: 2, memory: 64 GiB", (2, 2, 81 * 1024)),  # 80,700 of the formula's MB
        ("tps: 20k, cipher: ec", "nodes: 3, vcpu: 4, memory: 2 GiB", (4, 4, 2048)),
        ("tps: 40k, cipher: ec, ecmp: false", "nodes: 4, vcpu: 4, memory: 2 GiB", (4, 8, 2048)),
        ("tps: 1k, cipher: ec", "nodes: 33, vcpu: 2, memory: 2 GiB", (32, 2, 2048)),
        ("tps: 1k, cipher: ec", "nodes: 2, vcpu: 2, memory: 256 GiB", (2, 2, 128 * 1024)),
    ],
)
def test_the_smallest_change(inputs, fleet, change):
    assert size(verdict("avi", inputs, f"proposed: {{service_engine: {{{fleet}}}}}").smallest_change) == change


def test_a_service_with_no_proposal_fails_unless_left_out_on_purpose():
    loaded = load(
        GATEWAY, "sessions: 10", gateways(2), top="#\n  other: {profile: secure-gateway, inputs: {sessions: 10}}"
    )
    missing = sizer.check(loaded).workloads[0].services["other"].roles["gateway"]
    assert ([each.constraint for each in missing.failures], size(missing.smallest_change)) == (
        ["missing"],
        (2, 4, 1024),
    )
    assert (sizer.check(loaded).ok, sizer.check(loaded, only=["app"]).ok) == (False, True)


@pytest.mark.parametrize(("accept", "ok"), [("", False), ("accept: [substituted-figure]", True)])
def test_strict(accept, ok):
    proposed = "proposed: {service_engine: {nodes: 2, vcpu: 2, memory: 2 GiB}}"
    loaded = load("avi", "tps: 100, cipher: ECDHE-RSA-AES128-GCM-SHA256", proposed, accept)
    assert (sizer.check(loaded).ok, sizer.check(loaded, strict=True).ok) == (True, ok)


def test_a_role_that_no_demand_needs_passes_with_a_note():
    fleets = "gateway: {nodes: 2, vcpu: 4, memory: 1 GiB}, proxy: {nodes: 1, vcpu: 1, memory: 1 MiB}"
    checked = sizer.check(load("secure-gateway", "sessions: 1000", f"proposed: {{{fleets}}}"), strict=True)
    app = checked.workloads[0].services["app"]
    assert (checked.ok, app.roles["proxy"].max_scale, app.roles["gateway"].max_scale) == (True, None, 1)
    assert [note.message for note in app.notes if note.code == "unneeded-role"] == [
        "proxy: it is proposed, but no demand needs it"
    ]
