"""The calculation's properties, over every bundled profile."""

import json
from collections import Counter

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import sizer
from sizer.formats import data as data_format
from sizer.formats import terraform as terraform_format
from sizer.profile.library import Library
from tests.helpers import PROFILES, profile, run, size, workload, write

UNITS = {
    "rate": [("/s", 1), ("/min", 60)],
    "count": [("", 1), ("e-1", 10)],
    "vcpu": [("0m", 1), ("e-2", 1)],
    "bandwidth": [(" Mbps", 1), (" kbit/s", 1000)],
    "size": [("00 kB", 1), ("e-1 MB", 1)],
}
AMOUNTS = st.integers(1, 300) | st.integers(1, 30_000)
SETTINGS = {"size": ["500 B", "20 kB"], "share": ["20%", "80%"], "bandwidth": ["1 Gbps", "25 Gbps"],
            "memory": ["2 GiB"], "duration": ["30 days"], "count": [1, 50], "number": [1, 4],
            "flag": [True, False]}  # fmt: skip
STORES = {"kafka", "opensearch", "etcd", "valkey", "postgresql"}
FOR_STORES = {"replication_factor": [3, 5], "min_in_sync": [1, 2], "replicas": [1, 2], "shard_size": ["50 MB"],
              "max_disk": ["16 TB", "500 TB"], "heap": ["6 GiB"], "retention": ["1 day"]}  # fmt: skip
every_profile = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in STORES)) for name in PROFILES]
)
CLIENTS = {"avi": "connections", "avi-2022": "connections", "haproxy": "connections", "secure-gateway": "sessions"}


@st.composite
def cases(draw, name):
    inputs = Library().load(name).inputs
    sizing = sorted(key for key, each in inputs.items() if each.is_demand and key != "logouts")
    demands = {
        key: (draw(st.sampled_from(inputs[key].keys or [None])), inputs[key].kind, draw(AMOUNTS))
        for key in draw(st.lists(st.sampled_from(sizing), min_size=1, unique=True))
    }
    others = {
        key: draw(st.sampled_from(each.choices or (name in STORES and FOR_STORES.get(key)) or SETTINGS[each.kind]))
        for key, each in inputs.items()
        if not each.is_demand and (each.is_per_node or not each.is_optional)
    }
    zones = draw(st.integers(1, 3))
    policy = {
        "zones": zones,
        "survive": draw(st.sampled_from(["node", "none", "zone", "zone+node"][: 2 if zones == 1 else 4])),
        "max_utilization": f"{draw(st.integers(40, 100))}%",
        "min_nodes": draw(st.integers(1, 4)),
        "optimize": draw(st.sampled_from(["balanced", "vcpu", "nodes"])),
    }
    policy["ha"] = draw(st.sampled_from(["active-active"] * 3 + ["active-standby"]))
    policy["reconnect_within"] = draw(st.sampled_from(["none", "none", "0.5 s", "3 s", "30 s"]))
    if name.startswith("avi") and policy["reconnect_within"] != "none":  # a deadline can't cost its plain clients
        demands = {key: demand for key, demand in demands.items() if not key.endswith("p_connections")}
        assume(demands)
    growth = {"rate": f"{draw(st.integers(0, 90))}%", "years": draw(st.integers(0, 2))}
    return {"profile": name, "demands": demands, "settings": others, "policy": policy, "growth": growth}


def load(case, times=1, respelt=False, **more):
    inputs = dict(case["settings"])
    for key, (row, kind, amount) in case["demands"].items():
        unit, factor = UNITS[kind][respelt]
        text = f"{amount * times * factor}{unit}"
        inputs[key] = {row: text} if row else text
    service = {key: case[key] for key in ("profile", "growth")} | {"inputs": inputs, "stateless": True} | more
    whole = {"policy": case["policy"], "services": {"app": service}}
    return sizer.load_workload(write("w.yaml", json.dumps(whole, sort_keys=respelt)))


def planned(loaded, **options):
    try:
        return sizer.plan(loaded, **options).services["app"].roles
    except sizer.NoFitError:
        return assume(False)


def proposal(roles, fewer=0):
    return {
        key: {"nodes": max(0, each.nodes - fewer), "vcpu": each.vcpu, "memory_mib": each.memory_mib}
        for key, each in roles.items()
    }


def verdicts(loaded, **options):
    return sizer.check(loaded, **options).workloads[0].services["app"].roles


POOLS = [
    None,
    {"platform": "vsphere", "size": {"vcpu": 64, "memory": "1024 GiB", "price": "30k per 5 years"}, "overcommit": 2},
    {"platform": "eks", "machines": {"from": "aws", "allow": ["m6i.*"], "prices": "list"}},
]


@pytest.mark.parametrize("name", PROFILES)
@settings(max_examples=12)
@given(data=st.data())
def test_every_plan_that_is_written_passes_its_own_check(name, data):
    """With autoscalers, ranges and pools, through JSON and through Terraform's variables."""
    case = data.draw(cases(name))
    inputs = dict(case["settings"])
    for at, (key, (row, kind, amount)) in enumerate(case["demands"].items()):
        unit, _ = UNITS[kind][0]
        text = f"{amount}{unit}"
        if at == 0 and data.draw(st.booleans()):
            text += f" to {amount * data.draw(st.sampled_from([2, 30]))}{unit}"
        inputs[key] = {row: text} if row else text
    policy = case["policy"] | {"autoscale": data.draw(st.sampled_from(["none", {"ramp": "5%"}, {"ramp": "30%"}]))}
    service = {"profile": name, "inputs": inputs, "growth": case["growth"], "accept": ["no-effect"]}
    document = {"policy": policy, "services": {"app": service}}
    if pool := data.draw(st.sampled_from(POOLS)):
        document["pools"] = {"main": pool}
    loaded = sizer.load_workload(write("w.yaml", document))
    try:
        plan = sizer.plan(loaded)
    except sizer.NoFitError:
        assume(False)
    for written in (data_format.dumps(plan), terraform_format.tfvars(plan)):
        [checked] = sizer.check(loaded, against=write("plan.json", written)).workloads
        judged = [*checked.services["app"].roles.values(), *checked.pools.values()]
        assert [failure for each in judged for failure in each.failures] == []
        assert len(judged) == len(plan.services["app"].roles) + len(plan.pools)


@every_profile
@given(data=st.data())
def test_a_plan_passes_its_own_check_and_fails_with_a_zones_worth_fewer(name, data):
    case = data.draw(cases(name))
    roles = planned(load(case))
    assert all(
        each.ok and (each.max_scale is None or each.max_scale >= 1)
        for each in verdicts(load(case, proposed=proposal(roles))).values()
    )
    steps = {"active-active": case["policy"]["zones"], "active-standby": 1, None: 2 if name in STORES else 1}
    fewer = {key: proposal(roles, steps[each.ha])[key] for key, each in roles.items()}
    short = verdicts(load(case, proposed=fewer))
    assert not any(each.ok or each.max_scale >= 1 for each in short.values())
    mended = proposal({key: each.smallest_change for key, each in short.items()})
    assert sizer.check(load(case, proposed=mended)).ok


@every_profile
@given(data=st.data(), times=st.integers(2, 3))
def test_more_demand_never_needs_fewer_nodes_of_a_shape(name, data, times):
    case = data.draw(cases(name))
    more = planned(load(case, times))
    pin = {key: {"vcpu": each.vcpu, "memory": f"{each.memory_mib} MiB"} for key, each in more.items()}
    assert all(each.nodes <= more[key].nodes for key, each in planned(load(case, pin=pin)).items())


@every_profile
@given(data=st.data())
def test_spelling_and_order_change_nothing(name, data):
    case = data.draw(cases(name))
    assert planned(load(case), explain=True) == planned(load(case, respelt=True), explain=True)


# A forecast sizes these for the nodes that another role will have by then, so they may run out before `check`, which
# knows only today's count, would fail them.
FOLLOWS_A_COUNT = {("opensearch", "manager")}


@every_profile
@given(data=st.data())
def test_a_forecast_ends_in_the_plan_and_runs_out_when_check_first_fails(name, data):
    case = data.draw(cases(name))
    case["policy"]["may_change"] = "count"
    loaded = load(case, proposed=proposal(planned(load(case), at=0)))
    final = planned(loaded)
    for key, role in sizer.forecast(loaded).services["app"].roles.items():
        assert size(role.steps[-1]) == size(final[key])
        assert [step.nodes for step in role.steps] == sorted({step.nodes for step in role.steps})
        if role.runs_out_month is None:
            assert verdicts(loaded)[key].ok
        elif (name, key) in FOLLOWS_A_COUNT:
            assert verdicts(loaded, at=role.runs_out_month - 1)[key].ok
        else:
            assert [verdicts(loaded, at=role.runs_out_month - back)[key].ok for back in (1, 0)] == [True, False]


@every_profile
@given(data=st.data())
def test_an_uneven_fleet_holds_no_more_than_an_even_one_and_what_would_pass_does(name, data):
    case = data.draw(cases(name))
    even = proposal(planned(load(case)))
    uneven = {}
    for key, fleet in even.items():
        places = data.draw(st.lists(st.integers(0, case["policy"]["zones"] - 1), min_size=3, max_size=3))
        counts = Counter(f"zone{places[node % 3]}" for node in range(fleet["nodes"]))
        uneven[key] = fleet | {"zones": counts}
    evenly, unevenly = (verdicts(load(case, proposed=fleets)) for fleets in (even, uneven))
    for key, verdict in unevenly.items():
        assert evenly[key].max_scale is None or verdict.max_scale <= evenly[key].max_scale
        assert verdict.ok == (verdict.max_scale is None or verdict.max_scale >= 1)
        if change := verdict.smallest_change:
            uneven[key] = proposal({key: change})[key] | {"zones": change.zones}
    assert sizer.check(load(case, proposed=uneven)).ok


@pytest.mark.parametrize(("name", "clients"), CLIENTS.items())
@given(data=st.data(), count=AMOUNTS)
def test_the_time_to_reconnect_is_the_least_deadline_that_passes(name, clients, data, count):
    case = data.draw(cases(name))
    case["demands"] = {
        key: demand for key, demand in case["demands"].items() if not key.endswith("p_connections") or name == "haproxy"
    }
    case["demands"][clients] = (None, "count", count * 10 if clients == "connections" else count)
    assume(case["policy"]["survive"] != "none")
    roles = planned(load(case))
    [seconds] = {role.reconnect.seconds for role in roles.values()}

    def passes(tenths):
        case["policy"]["reconnect_within"] = f"{tenths}e-1 s"
        return sizer.check(load(case, proposed=proposal(roles))).ok

    if seconds is None:
        assert not passes(10**12)
    else:
        tenths = round(seconds * 10)
        assert passes(tenths)
        assert tenths == 1 or not passes(tenths - 1)


@pytest.mark.slow
@every_profile
@given(data=st.data(), nodes=st.integers(0, 6))
def test_each_upgrade_holds_from_its_month_until_the_next(name, data, nodes):
    case = data.draw(cases(name))
    today = {key: fleet | {"nodes": nodes} for key, fleet in proposal(planned(load(case), at=0)).items()}
    future = sizer.forecast(load(case, proposed=today)).services["app"]
    for key, role in future.roles.items():
        ends = future.months + 1 if role.upgrades_end_month is None else role.upgrades_end_month
        for step, until in zip(role.upgrades, [*(step.month for step in role.upgrades[1:]), ends], strict=True):
            loaded = load(case, proposed=today | proposal({key: step}))  # a role may be sized from another's count
            months = {month for month in (step.month, until - 1, until) if step.month <= month <= future.months}
            if (name, key) in FOLLOWS_A_COUNT:
                months.discard(until)
            holds = {
                month: sizer.check(loaded, at=month).workloads[0].services["app"].roles[key].ok for month in months
            }
            assert holds == {month: month < until for month in months}


@every_profile
@given(data=st.data(), format=st.sampled_from(["json", "tfvars"]))
def test_a_plans_own_output_passes_check_with_no_flags(name, data, format):
    case = data.draw(cases(name))
    case["policy"] = {key: value for key, value in case["policy"].items() if data.draw(st.booleans()) or key == "zones"}
    planned(load(case))
    run("plan", "w.yaml", "--format", format, "-o", "sizing.json")
    assert run("check", "w.yaml", "--against", "sizing.json").stdout.startswith("PASS")


def assert_steps_are_the_monthly_plans(loaded_with):
    """`loaded_with` takes a pin, since the steps keep the node size that the last month has."""
    final = planned(loaded_with({}))
    pin = {key: {"vcpu": each.vcpu, "memory": f"{each.memory_mib} MiB"} for key, each in final.items()}
    future, pinned = sizer.forecast(loaded_with({})).services["app"], loaded_with(pin)
    for month in range(future.months + 1):
        steps = {key: [step for step in role.steps if step.month <= month] for key, role in future.roles.items()}
        by_forecast = {key: size(taken[-1]) for key, taken in steps.items() if taken and taken[-1].nodes}
        assert by_forecast == {
            key: size(each) for key, each in sizer.plan(pinned, at=month).services["app"].roles.items()
        }


@every_profile
@settings(max_examples=8)
@given(data=st.data())
def test_a_forecasts_steps_are_the_plans_made_month_by_month(name, data):
    case = data.draw(cases(name))
    assert_steps_are_the_monthly_plans(lambda pin: load(case, pin=pin))


@given(start=st.integers(101, 350), width=st.integers(1, 40), rate=st.integers(20, 150))
def test_and_so_for_a_need_that_rises_and_falls_again(start, width, rate):
    bump = f"requests > {start}/s and requests < {start + width}/s"
    rest = "shapes: [{vcpu: 1, memory: 1 GiB}], rules: {cpu: {load: requests / rate}}"
    other = f"  other: {{when: {bump}, {rest}}}"
    own = profile(rules=f"cpu: {{load: requests / rate + (9 if {bump} else 0)}}", top=other)
    top = f"growth: {{rate: {rate}%, years: 2}}"
    assert_steps_are_the_monthly_plans(lambda pin: sizer.load_workload(workload(own, "requests: 100", top=top)))
