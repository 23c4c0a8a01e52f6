"""Peaks, growth and costs."""

import math
import random
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sizer
from sizer.errors import Diagnostics
from sizer.history.record import peak_moments
from tests.helpers import NO_SPARE, codes, profile, refusal, run, write
from tests.history.helpers import START, export, observed, observing, only_role, planned, said

GROWS = "growth: {rate: observed, years: 1}"


def morning_and_night(hour):
    return {9: (2600, 1), 22: (650, 4.6)}.get(hour % 24, (130, 0.46))


def test_each_rule_is_sized_at_its_own_peak():
    export("tps,throughput (Gb/s)", morning_and_night, 72)
    observed("haproxy", "nic: 1 Gbps", "pin: {proxy: {vcpu: 4}}", NO_SPARE)
    proxy = only_role(planned(explain=True))
    # The link binds at night. CPU peaks at 2 + 1 / 4.6 in the morning; both peaks together would make 3.
    assert (proxy.nodes, proxy.bound_by, proxy.bound_by_moment[11:16]) == (5, "nic", "22:00")
    assert (proxy.required.vcpu, proxy.constraints["cpu"].busy_nodes) == (2.22, 0.554)
    assert {step.moment[11:16] for step in proxy.working if step.moment} == {"09:00", "22:00"}


def test_a_failure_is_said_once_with_its_worst_moment():
    export("tps,throughput (Gb/s)", morning_and_night, 72)
    observed("haproxy", "", "proposed: {proxy: {nodes: 2, vcpu: 1, memory: 1 GiB}}")
    verdict = only_role(sizer.check(sizer.load_workload("w.yaml")).workloads[0].services["app"])
    [failure] = verdict.failures
    assert (failure.message[:31], verdict.max_scale) == ("at the peak of 2026-01-07 09:00", 0.45)


def test_scenarios_and_formulas_reach_observed_inputs():
    export("logins,client_grants", lambda hour: (150, 216) if hour == 9 else (30, 600), 24)
    write(
        "w.yaml",
        """
        scenarios: {twice: {scale: 2}, bots: {set: {services.app.inputs.client_grants: 1200}}}
        services:
          app: {profile: keycloak, observe: {csv: h.csv}}
          other: {profile: keycloak, inputs: {logins: =app.logins, client_grants: =app.client_grants}}
        """,
    )
    sizer.observe("w.yaml")
    assert [only_role(planned(scenario=name)).required.vcpu for name in ("base", "twice", "bots")] == [11.8, 23.6, 20]
    assert only_role(sizer.plan(sizer.load_workload("w.yaml"), scenario="base").services["other"]).required.vcpu == 15


def test_a_light_hour_of_costly_traffic_is_kept():
    export("tps,session_reuse (%)", lambda hour: (2600, 90) if hour == 9 else (1300, 0), 24)
    observed("haproxy")
    assert only_role(planned()).required.vcpu == 1


@given(st.integers(1, 5), st.sampled_from([1, 30, 900]), st.booleans(), st.integers(0, 99))
def test_every_moment_is_covered_by_one_that_is_kept(series, rows, is_traded_off, seed):
    loads = np.random.default_rng(seed).random((rows, series))
    loads = loads / loads.sum(axis=1, keepdims=True) if is_traded_off else loads
    diagnostics = Diagnostics()
    kept = np.array([group.highest for group in peak_moments(loads, diagnostics)])
    assert len(kept) <= 24
    assert all((kept >= row - 1e-12).all(axis=1).any() for row in loads)
    assert diagnostics.notes or all(np.isclose(loads, moment).all(axis=1).any() for moment in kept)


def test_merging_adds_little():
    shares = np.linspace(0, 1, 5000)
    assert (
        max(group.highest.sum() for group in peak_moments(np.column_stack([shares, 1 - shares]), Diagnostics())) < 1.08
    )


@pytest.mark.parametrize(("peak", "warnings"), [(60, []), (61, ["lone-peak"])])
def test_a_lone_peak_and_the_advice(peak, warnings):
    export("logins", lambda hour: peak if hour == 47 else 30, 96)
    assert codes(observed().warnings) == warnings
    if warnings:
        advice = said(planned().warnings).split("`")[1]
        assert observed(block=f"csv: h.csv, {advice}").seen.peaks["logins"].value == "30/s"


def doubling(days=364, header="refreshes"):
    export(header, lambda day: round(120 * 2 ** (day / 365.25), 4), days, hours=24)


def test_growth_by_hand():
    doubling()
    assert observed(top=GROWS).seen.yearly_trend == pytest.approx(1, abs=0.001)
    scatter, years, level = math.log(2) * 7 / 365.25, 364 / 365.25, 2 ** (-10.5 / 365.25)
    trend = math.log(2) * years / (years + 10 * scatter)
    assert planned().growth_factor == pytest.approx(level * math.exp(trend + 8 * scatter + 0.4), rel=0.002)
    at_99 = planned({"policy.confidence": "99%"}).growth_factor
    assert at_99 == pytest.approx(level * math.exp(trend + 2 * (8 * scatter + 0.4)), rel=0.005)


@pytest.mark.parametrize("yearly", [0.5, 1, 3])
def test_the_load_starts_at_todays_peak_and_never_falls(yearly):
    noise = random.Random(1).uniform
    export("refreshes", lambda day: round(120 * yearly ** (day / 365) * noise(0.8, 1.2), 2), 200, hours=24)
    observed(top=GROWS)
    demand = sizer.forecast(sizer.load_workload("w.yaml"), months=60).services["app"].demand
    assert (demand[0], demand) == (1, sorted(demand))


@pytest.mark.parametrize(("days", "month", "warns"), [(364, 12, False), (364, 13, True), (28, 4, False), (28, 5, True)])
def test_too_far_ahead(days, month, warns):
    doubling(days)
    observed("keycloak", "", "policy: {confidence: 50%}", top=GROWS)
    assert ("extrapolated" in codes(planned({"services.app.inputs.refreshes": "10"}, at=month).warnings)) == warns


def test_what_observed_growth_needs():
    doubling(27)
    assert "w.yaml:7:16: rate: observed needs 28 days" in refusal(observed, top=GROWS)
    assert "a rate of its own" in refusal(
        sizer.load_workload, write("w.yaml", f"{GROWS}\nservices: {{a: {{profile: nginx, inputs: {{tps: 1}}}}}}")
    )


def test_growth_follows_the_busiest_rule():
    export("tps,connections", lambda day: (13000, round(100 * 2 ** (day / 365.25))), 364, hours=24)
    service = observed("haproxy", top=GROWS)
    assert (service.seen.yearly_trend, "connections grew by" in said(service.notes)) == (0, True)
    export("tps,connections", lambda day: (13, round(5e6 * 2 ** (day / 365.25))), 364, hours=24)
    assert observed("haproxy", top=GROWS).seen.yearly_trend == pytest.approx(1, abs=0.001)


@pytest.mark.parametrize("inputs", ["", "logouts: 1 to 2"])
def test_the_chance_of_a_fleet_alone_and_among_ranges(inputs):
    export("refreshes", lambda day: 1200, 364, hours=24)
    observed("keycloak", inputs, "pin: {server: {vcpu: 2}}", NO_SPARE, top=GROWS)
    server = only_role(planned())
    # 10 vCPU × e^0.4 is 14.9. So 16 vCPU hold unless ln 1.6 / 0.4 = 1.175 margins are passed: 1 − 10^−1.175.
    assert (server.nodes, server.chance) == (8, pytest.approx(0.9332, abs=0.001))
    assert [fleet.nodes for fleet in server.by_confidence.values()] == [6, 8, 12]
    write("p.yaml", "app: {server: {nodes: 7, vcpu: 2, memory: 2 GiB}}")
    run("check", "w.yaml", "--against", "p.yaml", exits=1)
    # 0.4 √years = ln 1.4 after 8.5 months
    assert (
        only_role(sizer.forecast(sizer.load_workload("w.yaml"), against="p.yaml").services["app"]).runs_out_month == 9
    )


def test_cpu_is_corrected_and_graded():
    # 1.5 vCPU when idle would make the quiet hours look four times as costly.
    export("logins,cpu (millicores)", lambda hour: (150, 21_500) if hour % 24 in (9, 10, 11) else (7.5, 2_500), 240)
    observed()
    service = planned(explain=True)
    assert (only_role(service).required.vcpu, service.observed.cpu_factors) == (21.5, {"server": 2})
    assert "spend 2 × the CPU that the profile says, and a fixed 1.5 vCPU" in said(service.notes)
    assert [step.grade for step in only_role(service).working if step.name == "observed_cpu_factor"] == ["measured"]


def test_a_corrected_profile_is_one_services_own():
    export("logins,cpu", lambda hour: (15 * (hour % 10), 2 * (hour % 10)), 100)
    sizer.observe(observing(top="#\n  other: {profile: keycloak, inputs: {logins: 135}}"))
    services = sizer.plan(sizer.load_workload("w.yaml")).services
    assert [only_role(service).required.vcpu for service in services.values()] == [18, 9]


def test_editing_a_figure_doesnt_correct_twice():
    export("requests,cpu", lambda hour: (10 * (hour % 10), hour % 10), 100)
    observed(profile())
    write("p.yaml", Path("p.yaml").read_text().replace("100/s", "400/s"))
    assert only_role(planned()).required.vcpu == 9


def test_a_figure_that_depends_on_the_nodes_size():
    export("tps,cpu", lambda hour: (173.5 * (hour % 10 + 1), 0.8 * (hour % 10 + 1)), 100)
    assert "give today's as `vcpu`" in refusal(observed, "nginx")
    assert observed("nginx", block="csv: h.csv, vcpu: 4").seen.cpu_factors == {"server": 2}  # 1,735/s fill 4 vCPU


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (lambda hour: (15 + 15 * (hour % 10), 3), "doesn't follow the load"),
        (lambda hour: (150, 3 + hour % 2), "the load is steady"),
        (lambda hour: (15 + 15 * (hour % 10), 0.01 * (1 + hour % 10)), "may not cover every node"),
        (lambda hour: (15 + 15 * (hour % 10), 2 + 2 * (hour % 10) if hour < 50 else ""), "recent values"),
    ],
)
def test_cpu_that_corrects_nothing(row, cause):
    export("logins,cpu", row, 300)
    observed()
    service = planned()
    seen = max(row(hour)[1] or 0 for hour in range(300))
    assert (codes(service.warnings), only_role(service).required.vcpu) == (["unexplained-cpu"], max(150 / 15, seen))
    assert cause in said(service.warnings)


def test_a_plan_allows_for_a_spike_of_cpu_that_the_load_doesnt_explain():
    """The load explains 2 × 150 / 15 = 20 vCPU at its peak, and a batch job once took 30."""
    export("logins,cpu", lambda hour: (15 + 15 * (hour % 10), 30 if hour == 3 else 2 + 2 * (hour % 10)), 600)
    observed()
    needs = [only_role(planned({"services.app.inputs.logins": str(logins)})).required.vcpu for logins in (75, 150, 300)]
    assert needs == [15, 30, 40]


def test_cpu_that_was_seen_counts_where_no_observed_demand_costs_any():
    export("connections,cpu", lambda hour: (1000 + hour % 7, 6), 48)
    observed("haproxy")
    assert only_role(planned()).required.vcpu == 6


@pytest.mark.parametrize(("decembers", "is_remembered"), [((2026, 2027), True), ((2027,), False)])
def test_a_yearly_peak_is_remembered_once_there_are_two(decembers, is_remembered):
    """The load doubles each year, and triples in December. The history ends in September 2028."""

    def logins(day):
        date = START + timedelta(day)
        return round(10 * 2 ** (day / 365.25) * (3 if date.month == 12 and date.year in decembers else 1), 2)

    export("logins", logins, 999, hours=24)
    observed(top=GROWS)
    before, after = (planned(at=month).growth_factor for month in (1, 3))
    assert before < 1.1
    assert (2 <= after < 2.6) == is_remembered  # twice last December, and a margin
