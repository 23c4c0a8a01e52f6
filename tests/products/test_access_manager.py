"""Expected values are copied from the vendor's guide, or worked out in the comment beside them."""

import pytest

from tests.helpers import NO_SPARE, codes, role, run, service, size, verdict, workload

AM = "access-manager"
BOTH = ["identity_server", "access_gateway"]


@pytest.mark.parametrize(
    ("name", "lowest", "highest", "roles", "nodes", "vcpu", "gib"),
    [
        ("logins", 1, 199, BOTH, 2, 4, 16), ("logins", 200, 499, BOTH, 4, 4, 16), ("logins", 500, 650, BOTH, 6, 4, 16),
        ("sessions", 1, 199_999, BOTH, 2, 2, 16), ("sessions", 200_000, 299_999, BOTH, 2, 4, 32),
        ("sessions", 300_000, 400_000, BOTH, 4, 4, 32), ("hits", 1, 9_999, BOTH[1:], 2, 2, 16),
        ("hits", 10_000, 19_999, BOTH[1:], 2, 4, 16), ("hits", 20_000, 40_000, BOTH[1:], 2, 8, 16),
    ],
)  # fmt: skip
def test_each_tier_at_both_ends(name, lowest, highest, roles, nodes, vcpu, gib):
    for demand in (lowest, highest):
        planned = service(AM, f"{name}: {demand}, basis: tables")
        assert {key: size(each) for key, each in planned.roles.items()} == dict.fromkeys(
            roles, (nodes, vcpu, gib * 1024)
        )
        assert "extrapolated" not in codes(planned.warnings)
        assert ("tier-boundary" in codes(planned.notes)) == (demand == lowest != 1)


@pytest.mark.parametrize(
    ("flow", "rate"),
    {
        "client-credentials": 820, "client-credentials-refresh": 800, "resource-owner": 600,
        "resource-owner-refresh": 200, "authorization-code": 120, "authorization-code-refresh": 110,
        "implicit-access-token": 140, "implicit-id-token": 140, "implicit-both": 130, "validation": 540,
        "refresh": 460, "userinfo": 540,
    }.items(),
)  # fmt: skip
def test_each_oauth_rate(flow, rate):
    fleets = [size(role(AM, f"oauth: {{{flow}: {demand}}}")) for demand in (rate, rate + 1)]
    assert fleets == [(2, 8, 16384), (3, 8, 16384)]


DISK = {
    1: (0.325, 0.65, 1.3), 10: (3.25, 6.5, 13), 30: (9.75, 19.5, 39), 60: (19.5, 39, 78), 90: (29.25, 58.5, 117),
    120: (39, 78, 156), 365: (118.625, 237.25, 474.5),
}  # fmt: skip


@pytest.mark.parametrize(
    ("days", "logins", "gb"),
    [(days, *cell) for days, row in DISK.items() for cell in zip((25, 50, 100), row, strict=True)],
)
def test_each_disk_cell(days, logins, gb):
    assert role(AM, f"daily_logins: {logins}k, retention: {days} days").required.disk_gb == gb


def test_the_analytics_server_is_one_node_with_headroom_on_its_disk():
    policy = "policy: {max_utilization: 50%, zones: 3, survive: zone, min_nodes: 6}"
    server = role(AM, "daily_logins: 100k", policy)
    assert (server.nodes, server.nodes_per_zone, server.disk_gb, server.bound_by) == (1, None, 468, "disk")  # 234 / 50%
    assert role(AM, "daily_logins: 1k").disk_gb == 50


@pytest.mark.parametrize(("disk", "ok"), [(", disk: 234 GB", True), (", disk: 233 GB", False), ("", True)])
def test_disk_is_judged_when_proposed(disk, ok):
    proposed = f"proposed: {{analytics_server: {{nodes: 1, vcpu: 8, memory: 24 GB{disk}}}}}"
    assert verdict(AM, "daily_logins: 100k", proposed).ok is ok


LOGIN_RATES = {
    "basic": (700, 700, 650), "secure-basic": (700, 650, 660), "form": (700, 650, 550), "secure-form": (700, 650, 560),
    "roles": (500, 500, 400), "identity-injection": (425, 400, 300), "form-fill": (350, 450, 290),
}  # fmt: skip


@pytest.mark.parametrize(("kind", "rates"), LOGIN_RATES.items())
def test_each_login_rate(kind, rates):
    for gateway, rate in zip(("appliance", "service"), rates, strict=False):
        # Twice the cluster's rate is 1,400 effective logins: ceil(6 × 1,400 / 650) = 13 nodes
        planned = role(AM, f"logins: {2 * rate}, login_type: {kind}, gateway: {gateway}")
        assert (planned.nodes, "1,400/s" in planned.constraints["logins"].detail) == (13, True)
    appliance = role(f"{AM}-appliance", f"logins: {rates[2]}, login_type: {kind}", NO_SPARE)
    assert appliance.constraints["cpu"].busy_nodes == 4


@pytest.mark.parametrize("demand", ["hits: 47000", "authorized_pages: 2800", "sessions: 560k"])
def test_each_appliance_figure_fills_four(demand):
    assert [each.busy_nodes for each in role(f"{AM}-appliance", demand).constraints.values()] == [4]


def test_session_assurance_costs_gateways_more():
    # 180 × 250/230 = 195.7, in the first tier; 180 × 160/130 = 221.5, in the second
    assert [each.nodes for each in service(AM, "logins: 180, session_assurance: true").roles.values()] == [2, 4]


def test_the_min_nodes_that_a_warning_names_clears_it():
    [warning] = service(AM, "hits: 25k, basis: tables").warnings  # 25,000 / 7,000 = 3.57: four survivors, five nodes
    assert (warning.code, "min_nodes: 5" in warning.message) == ("benchmark-exceeded", True)
    assert service(AM, "hits: 25k, basis: tables", "policy: {min_nodes: 5}").warnings == []


@pytest.mark.parametrize(
    ("inputs", "code", "warns"),
    [
        ("websockets: 210k, gateway: service", "untested-size", False),  # 7 and a spare
        ("websockets: 210001, gateway: service", "untested-size", True),
        ("websockets: 510k", "untested-size", False),
        ("websockets: 510001", "untested-size", True),
        ("daily_logins: 8640000", "analytics-lag", False),
        ("daily_logins: 8640001", "analytics-lag", True),
        ("daily_logins: 1k, logins: 101", "analytics-lag", True),
    ],
)
def test_warnings_at_their_edges(inputs, code, warns):
    assert (code in codes(service(AM, inputs).warnings)) == warns


def test_tuning():
    plain, sockets = (role(AM, inputs).settings for inputs in ("hits: 1k", "websockets: 1k"))
    assert (plain["heap_mib"], plain["MaxClients"], sockets["MaxClients"]) == ("11468", "9000", "30000")


@pytest.mark.parametrize(
    ("inputs", "nodes", "vcpu"),
    [
        ("hits: 9999", 4, 2),  # 9,999 / 3,500 = 2.86
        ("hits: 40000", 4, 8),  # 40,000 / 14,000 = 2.86
        ("hits: 7000, logins: 88", 3, 4),  # 1 + 88 / 175 = 1.5
        ("authorized_pages: 500, logins: 70", 3, 4),  # 500 / 625 + 70 / 175 = 1.2, though each alone fits one
    ],
)
def test_gateways_keep_within_the_measured_rates(inputs, nodes, vcpu):
    planned = service(AM, inputs)
    assert (size(planned.roles["access_gateway"])[:2], planned.warnings) == ((nodes, vcpu), [])


@pytest.mark.parametrize(("inputs", "by_tables"), [("hits: 1k, basis: tables", True), ("hits: 1k", False)])
def test_a_pass_by_the_tables_says_so(inputs, by_tables):
    file = workload(AM, inputs, "proposed: {access_gateway: {nodes: 2, vcpu: 4, memory: 16 GiB}}")
    assert run("check", file).stdout.splitlines()[0].endswith("by the vendor's tables") == by_tables
