import pytest

import sizer
from sizer.results import Changed
from tests.helpers import load, refusal, run, size, unwrapped, workload


def test_a_change_of_shape_and_of_mode_is_loud():
    old, new = (workload("avi", f"tps: {tps}, cipher: ec", file=f"{tps}.yaml") for tps in ("20k", "240k"))
    result = sizer.diff(sizer.load_workload(old), sizer.load_workload(new))
    role = result.services["app"].roles["service_engine"]
    assert (size(role.before), role.shape_changed, role.scale_out_changed) == ((4, 4, 8192), True, True)
    assert result.services["app"].inputs == {"tps": Changed("20,000/s", "240,000/s")}
    for format in ("table", "markdown"):
        text = unwrapped(run("diff", old, new, "--format", format).stdout)
        assert ("only new engines get the new size" in text, "from native to ecmp" in text) == (True, True)


def test_respelling_changes_nothing():
    old, new = load("avi", "throughput: 5 Gbps"), load("avi", "throughput: 625 MB/s, platform: ESX6, tps: 0")
    service = sizer.diff(old, new).services["app"]
    assert (service.inputs, service.roles["service_engine"].changed) == ({}, False)


@pytest.mark.parametrize(("limit", "exits"), [("25%", 0), ("24.9%", 1)])
def test_max_increase_is_exact(limit, exits):
    old, new = (workload("secure-gateway", f"sessions: {n}", file=f"{n}.yaml") for n in (3000, 4000))  # 4 to 5 nodes
    run("diff", old, new, "--max-increase", limit, exits=exits)


def test_memory_alone_can_exceed_the_limit():
    old, new = load("avi", "connections: 100k"), load("avi", "connections: 200k")
    assert sizer.diff(old, new, max_increase="25%").exceeded == ["memory_mib"]
    assert "25%" in refusal(sizer.diff, old, new, max_increase="25")


def test_added_and_removed_services_and_costs():
    old = load("nginx", "tps: 1", name="gone")
    new = load("nginx", "tps: 1", "machines: {from: aws, allow: c6i.large, prices: {c6i.large: 60}}")
    result = sizer.diff(old, new)
    assert (result.services["gone"].roles["server"].after, result.services["app"].roles["server"].before) == (
        None,
        None,
    )
    assert (result.before.monthly_cost, result.after.monthly_cost) == (None, 120)


@pytest.mark.parametrize(
    ("old", "new", "changes", "nodes"),
    [
        # 2,000 × 1.5² is 4,500 sessions.
        ("", "growth: {rate: 50%, years: 2}", {"growth": Changed(None, "50% for 2 years")}, (3, 6)),
        ("", "scenarios: {sale: {scale: 2}}", {"scenarios.sale.scale": Changed(None, "2")}, (3, 5)),
        (
            "scenarios: {sale: {set: {services.app.inputs.sessions: 3k}}}",
            "scenarios: {sale: {set: {services.app.inputs.sessions: 5k}}}",
            {"scenarios.sale.sessions": Changed("3,000", "5,000")},
            (4, 6),
        ),
    ],
)
def test_changed_growth_and_scenarios(old, new, changes, nodes):
    service = sizer.diff(*(load("secure-gateway", "sessions: 2000", top=top) for top in (old, new))).services["app"]
    role = service.roles["gateway"]
    assert (service.inputs, (role.before.nodes, role.after.nodes)) == (changes, nodes)


def test_a_changed_pin():
    old, new = (load("keycloak", "logins: 120", f"pin: {{server: {{vcpu: {vcpu}}}}}") for vcpu in (2, 4))
    service = sizer.diff(old, new).services["app"]
    role = service.roles["server"]
    assert service.inputs == {"pin.server.vcpu": Changed("2", "4")}
    assert role.on_resize is None
    assert (role.before.nodes, role.after.nodes, role.shape_changed) == (5, 3, True)  # 8 vCPU, and a spare


def test_a_changed_price():
    machines = "machines: {{from: aws, allow: c6i.large, prices: {{c6i.large: {}}}}}"
    result = sizer.diff(*(load("nginx", "tps: 1", machines.format(price)) for price in (60, 75.5)))
    assert result.services["app"].inputs == {"prices.c6i.large": Changed("60", "75.5")}
    assert (result.before.monthly_cost, result.after.monthly_cost) == (120, 151)
