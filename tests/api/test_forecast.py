from fractions import Fraction

import pytest

import sizer
from sizer.model.growth import Growth
from tests.helpers import codes, load, profile, refusal, run_json, workload

DOUBLING = "growth: {rate: 100%, years: 2}"


def forecast(*arguments, months=None, **options):
    return next(iter(sizer.forecast(load(*arguments, **options), months=months).services["app"].roles.values()))


@pytest.mark.parametrize(
    ("rate", "month", "factor"),
    [("1", 6, "1.414213562374"), ("1", 1, "1.059463094360"), ("0.21", 6, "1.1"), ("0.4", 24, "1.96"), ("0", 7, "1")],
)
def test_a_fractional_year_is_rounded_up_at_12_digits(rate, month, factor):
    assert Growth(Fraction(rate)).factor(month) == Fraction(factor)


def test_steps_and_running_out():
    # 1,000 × 2^(m/12) passes 1,000 at month 1, 2,000 at 13 and 3,000 at 20 (12 × log2 3 = 19.02)
    role = forecast(
        "secure-gateway", "sessions: 1000", "proposed: {gateway: {nodes: 4, vcpu: 4, memory: 1 GB}}", top=DOUBLING
    )
    assert [(step.month, step.nodes) for step in role.steps] == [(0, 2), (1, 3), (13, 4), (20, 5)]
    assert (role.runs_out_month, role.runs_out_on, role.proposed_capacity) == (20, "sessions", 3)


def test_the_period_can_be_set():
    role = forecast("secure-gateway", "sessions: 1000", top=DOUBLING, months=36)
    assert (role.steps[-1].nodes, role.runs_out_month) == (9, None)


def test_the_end_of_native_scale_out():
    # 2 engines' work passes 3 survivors at month 8 (12 × log2 1.5 = 7.02)
    role = forecast("avi", "tps: 8k, cipher: ec", "pin: {service_engine: {vcpu: 2}}", top=DOUBLING)
    assert [(each.month, each.code) for each in role.limits] == [(8, "scale-out")]


def test_the_last_tier_is_passed():
    role = forecast("access-manager", "logins: 325", top=DOUBLING)
    assert next((each.month, each.code) for each in role.limits) == (13, "extrapolated")


def test_when_nothing_fits_at_the_end_the_last_fit_is_kept():
    # 3 survivors of 36 vCPU take 54,000 RSA handshakes: exactly month 12's load
    role = forecast("avi", "tps: 27k, cipher: rsa, ecmp: false", top=DOUBLING)
    assert [(step.month, step.nodes, step.vcpu) for step in role.steps] == [(0, 3, 36), (5, 4, 36)]
    assert (role.limits[-1].month, role.limits[-1].code) == (13, "no-fit")


def test_when_nothing_fits_even_today():
    role = forecast("avi", "tps: 2M, cipher: rsa", top=DOUBLING)
    assert (role.steps, [(each.month, each.code) for each in role.limits]) == ([], [(0, "no-fit")])


def test_a_proposal_that_cant_be_read_isnt_taken_to_hold():
    result = sizer.forecast(load("secure-gateway", "sessions: 1", "proposed: {gateway: {terraform: a.b}}"))
    assert "proposal-unread" in codes(result.final.services["app"].notes)


def test_growth_has_a_limit():
    assert "limit" in refusal(forecast, "secure-gateway", "sessions: 1", top="growth: {rate: 900%, years: 50}")


def test_a_role_that_is_needed_only_later_joins_the_totals_then():
    # 100 × 2^(m/12) passes 150 at month 8, and 200 at 13
    late = "  late: {when: requests > 150/s, shapes: [{vcpu: 1, memory: 1 GiB}], rules: {cpu: {load: requests / rate}}}"
    result = sizer.forecast(load(profile(top=late), "requests: 100", top=DOUBLING), months=13)
    assert [(each.month, each.nodes) for each in result.totals] == [(0, 2), (1, 3), (8, 6), (13, 8)]


def test_a_tier_that_asks_for_more_than_the_next_isnt_passed_over():
    rows = ", ".join(
        f"{{up_to: {top}/s, nodes: {n}, vcpu: 2, memory: 1 GiB}}" for top, n in ((130, 2), (140, 4), (900, 2))
    )
    small = profile(f"table: {{tiers: [{rows}]}}", "size: {tier: table, demand: requests}")
    steps = sizer.forecast(load(small, "requests: 100", top="growth: {rate: 100%, years: 1}")).services["app"]
    # 100 × 2^(5/12) is 133, and a month later 141.
    assert [(step.month, step.nodes) for step in steps.roles["server"].steps] == [(0, 2), (5, 4), (6, 2)]


def test_a_forecast_ends_with_nodes_no_smaller_than_todays_as_a_plan_does():
    # 150 logins take 10 vCPU, and twice as many take 20. With a spare, 11 x 2 is least, but its pods are smaller.
    # 8 x 3 and 6 x 4 come next at 24 vCPU each, and the fewer pods win.
    top = "policy: {max_utilization: 100%, optimize: vcpu}\ngrowth: {rate: 100%, years: 1}"
    file = workload("keycloak", "logins: 150", "proposed: {server: {nodes: 5, vcpu: 3, memory: 2 GiB}}", top=top)
    last = run_json("forecast", file)["services"]["app"]["roles"]["server"]["steps"][-1]
    assert (last["nodes"], last["vcpu"]) == (6, 4)


def test_a_role_that_is_sized_from_anothers_count_runs_out_when_that_count_grows():
    # The guide allows managers of this size for up to ten data nodes, and a count on a boundary takes the next tier.
    lines = "pin: {data: {vcpu: 2}}", "proposed: {manager: {nodes: 3, vcpu: 2, memory: 8 GiB}}"
    loaded = load("opensearch", "data: 1000 GiB", *lines, top="growth: {rate: 100%, years: 2}")
    roles = sizer.forecast(loaded).services["app"].roles
    first_with_ten = next(step.month for step in roles["data"].steps if step.nodes >= 10)
    assert roles["manager"].runs_out_month == first_with_ten > 0
