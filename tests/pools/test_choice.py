"""The count of hosts and the machine that a plan chooses."""

import itertools
import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sizer
from sizer.profile.library import Library
from tests.helpers import run, write

POLICIES = [(1, "none"), (1, "node"), (3, "node"), (2, "zone"), (3, "zone"), (2, "zone+node"), (3, "zone+node")]


def planned(services, policy=(1, "node"), **pool):
    policy = dict(zip(("zones", "survive"), policy, strict=True))
    write("w.yaml", {"policy": policy, "pools": {"main": {"platform": "kubernetes", **pool}}, "services": services})
    return sizer.plan(sizer.load_workload("w.yaml"))


def replicas(load, vcpu=1, mib=890):
    return {"profile": "generic", "inputs": {"cpu": load, "memory": f"{mib} MiB"}, "pin": {"server": {"vcpu": vcpu}}}


def left(nodes, hosts, zones, survive):
    if "zone" in survive:
        nodes, hosts = nodes - math.ceil(nodes / zones), hosts - hosts // zones
    return nodes - math.ceil(nodes / max(1, hosts)) if "node" in survive else nodes


@given(st.integers(1, 40), st.integers(1, 24), st.sampled_from(POLICIES), st.integers(0, 2))
def test_with_like_nodes_the_plan_equals_trying_every_count(load, room, policy, spare):
    zones, needed = policy[0], math.ceil(Fraction(10 * load, 7))
    for hosts in itertools.count(zones, zones):
        counts = range(zones, room * (hosts - spare) + 1, zones)
        if nodes := next((nodes for nodes in counts if left(nodes, hosts, *policy) >= needed), None):
            break
    plan = planned({"app": replicas(load)}, policy, size={"vcpu": room, "memory": "64 GiB"}, spare_hosts=spare)
    assert (plan.pools["main"].hosts, plan.services["app"].roles["server"].nodes) == (hosts, nodes)


ANY_SERVICE = st.one_of(
    st.builds(replicas, st.integers(1, 12), st.sampled_from([0.25, 0.5, 1, 2]), st.integers(100, 6000)),
    st.builds(lambda logins: {"profile": "keycloak", "inputs": {"logins": logins}}, st.integers(5, 200)),
    st.just(replicas(0.5) | {"policy": {"ha": "active-standby"}}),
    st.just(replicas(9) | {"policy": {"autoscale": {"ramp": "10%"}}}),
)


@given(st.lists(ANY_SERVICE, min_size=1, max_size=6), st.sampled_from(POLICIES), st.sampled_from([1, 2]), st.booleans())
def test_a_planned_pool_passes_check(services, policy, overcommit, has_a_choice):
    machines = {"from": "aws", "allow": ["m6i.*", "c6i.*"], "prices": "list"}
    hosts = {"platform": "eks", "machines": machines} if has_a_choice else {"size": {"vcpu": 12, "memory": "24 GiB"}}
    plan = planned({f"s{at}": one for at, one in enumerate(services)}, policy, overcommit=overcommit, **hosts)
    run("plan", "w.yaml", "-o", "a.tfvars.json")
    [checked] = sizer.check(sizer.load_workload("w.yaml"), against="a.tfvars.json").workloads
    assert (checked.ok, checked.pools["main"].hosts) == (True, plan.pools["main"].hosts)


def test_overcommit_adds_room_but_no_cores():
    def hosts(overcommit):
        services = {f"s{at}": replicas(0.7, vcpu=2) for at in range(20)}
        return planned(services, size={"vcpu": 8, "memory": "256 GiB"}, overcommit=overcommit).pools["main"].hosts

    # 40 nodes of 2 vCPU take 10 hosts, or 5 at twice the room. The load of 14 vCPU is 70% of 20 cores, which take 3.
    assert [hosts(1), hosts(2), hosts(10)] == [10 + 1, 5 + 1, 3 + 1]


def test_standbys_need_a_host_each():
    service = replicas(0.5) | {"policy": {"ha": "active-standby", "min_nodes": 4}}
    pool = planned({"app": service}, size={"vcpu": 64, "memory": "256 GiB"}).pools["main"]
    assert (pool.hosts, pool.bound_by) == (4, "apart")


def test_another_architecture_is_chosen_only_when_nothing_else_is_allowed():
    def machine(*allowed):
        machines = {"from": "aws", "allow": list(allowed), "prices": "list"}
        return planned({"app": replicas(7)}, machines=machines).pools["main"].machine

    assert (machine("m6g.xlarge", "m6i.xlarge"), machine("m6g.xlarge")) == ("m6i.xlarge", "m6g.xlarge")


def test_a_node_that_fits_no_host_is_named_with_the_host():
    with pytest.raises(sizer.NoFitError, match=r"(?s)app.*4 vCPU.*host.*2 vCPU"):
        planned({"app": replicas(7, vcpu=4)}, size={"vcpu": 2, "memory": "8 GiB"})


def test_too_few_pinned_hosts_say_what_would_fit():
    with pytest.raises(sizer.NoFitError, match="Without the pin, 5 hosts"):
        planned({"app": replicas(7)}, size={"vcpu": 4, "memory": "64 GiB"}, pin={"hosts": 4})


def beside_today(hosts, other_price):
    """Today's machine costs 100. Four hosts of either machine are enough: one for each replica, and a spare."""
    write("m.csv", f"name,vcpu,memory_gib,price\nold,4,16,100\nnew,4,16,{other_price}\n")
    service = {
        "profile": "generic",
        "inputs": {"cpu": 4},
        "pin": {"server": {"nodes": 3, "vcpu": 3, "memory": "1 GiB"}},
    }
    pool = planned({"app": service}, machines={"from": "m.csv"}, proposed={"hosts": hosts, "machine": "old"}).pools[
        "main"
    ]
    return pool.machine, pool.hosts, pool.current.action


@pytest.mark.parametrize(("price", "machine"), [(91, "old"), (90, "new")])
def test_another_machine_replaces_todays_only_if_it_saves_a_tenth(price, machine):
    assert beside_today(8, price) == (machine, 4, "decrease")


def test_one_host_of_many_is_worth_removing():
    """Eleven replicas of 3 vCPU take a host each, and one is spare."""
    service = {
        "profile": "generic",
        "inputs": {"cpu": 4},
        "pin": {"server": {"nodes": 11, "vcpu": 3, "memory": "1 GiB"}},
    }
    pool = planned({"app": service}, size={"vcpu": 4, "memory": "16 GiB"}, proposed={"hosts": 13}).pools["main"]
    assert (pool.hosts, pool.current.action) == (12, "decrease")


def test_the_fleet_that_is_shown_is_the_one_that_the_hosts_have_room_for():
    """A host of 8 vCPU takes one pod of 4, since it keeps some CPU back."""
    policy = {"max_utilization": "40%", "reconnect_within": "0.5 s"}
    service = {"profile": "secure-gateway", "inputs": {"sessions": 129, "deployment": "basic"}, "policy": policy}
    plan = planned({"app": service}, platform="eks", machines={"from": "aws", "allow": ["m6i.2xlarge"]})
    [role] = plan.services["app"].roles.values()
    assert (role.vcpu, plan.pools["main"].hosts) == (4, role.nodes + 1)


M6I = {"platform": "eks", "machines": {"from": "aws", "allow": ["m6i.*", "c6i.*"], "prices": "list"}}
SIZES = Library().load("generic").roles["server"].shapes.vcpu


def priced(load, mib, policy, vcpu=None):
    service = {"profile": "generic", "inputs": {"cpu": load / 10, "memory": f"{mib} MiB"}}
    plan = planned({"app": service | ({"pin": {"server": {"vcpu": vcpu}}} if vcpu else {})}, policy, **M6I)
    return plan.totals.monthly_cost, plan.totals.nodes


@settings(max_examples=8)
@given(
    load=st.integers(1, 900),
    more=st.integers(1, 30),
    mib=st.sampled_from([100, 900, 6000]),
    policy=st.sampled_from(POLICIES),
)
def test_one_roles_plan_equals_trying_every_size_and_more_load_never_costs_less(load, more, mib, policy):
    assert priced(load, mib, policy) == min(priced(load, mib, policy, float(vcpu)) for vcpu in SIZES)
    assert priced(load + more, mib, policy)[0] >= priced(load, mib, policy)[0]


def test_a_forecast_keeps_each_node_size_and_its_budget_never_falls():
    growth = {"rate": "30%", "years": 6}
    services = {f"s{n}": {"profile": "generic", "inputs": {"cpu": 3 + 2 * n}, "growth": growth} for n in range(2)}
    planned(services, (3, "zone"), **M6I)
    forecast = sizer.forecast(sizer.load_workload("w.yaml"))
    assert [len({step.vcpu for step in own.roles["server"].steps}) for own in forecast.services.values()] == [1, 1]
    assert forecast.budget.years == sorted(forecast.budget.years)
