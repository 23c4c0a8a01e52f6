"""What a column for each pod shows, the units of CPU, and histories that may understate the load."""

import math

import pytest

import sizer
from tests.helpers import codes, refusal, write
from tests.history.helpers import export, observed, observing, only_role, planned

PODS = "csv: h.csv, columns: {cpu: 'pod*'}"


def wave(step):
    return round(1 + 0.5 * math.cos(step / 24 * math.tau), 3)


@pytest.mark.parametrize(
    ("heading", "times"),
    [("cpu_m", 1e3), ("CPU [mCPU]", 1e3), ("cpu (millicores)", 1e3), ("cpu nanocores", 1e9), ("cpu (n)", 1e9)],
)
def test_a_unit_in_a_heading(heading, times):
    export(heading, lambda hour: round(wave(hour) * times), 48)
    assert observed("generic").seen.peaks["cpu"].value == "1.5 vCPU"


def test_a_pods_name_is_no_unit():
    export("pod-m,pod-n", lambda hour: (wave(hour),) * 2, 48)
    assert observed("generic", block=PODS).seen.peaks["cpu"].value == "3 vCPU"


@pytest.mark.parametrize(
    ("heading", "cell", "units", "cause"),
    [
        ("CPUUtilization", 40, "", "percentage"),
        ("cpu percent", 40, "", "percentage"),
        ("cpu (%)", 40, "", "percentage"),
        ("cpu", '"3,400"', "", "3400 if the comma marks thousands, or 3,4 if"),
        ("cpu (cores)", '"3,400"', "", "3400 if the comma marks thousands, or 3,4 if"),
        ("cpu nanocores", 40, ", units: {cpu: m}", "a unit of its own"),
    ],
)
def test_cpu_that_may_not_be_vcpu_is_refused(heading, cell, units, cause):
    export(heading, lambda hour: cell, 48)
    assert cause in refusal(observed, "generic", block=f"csv: h.csv, columns: {{cpu: 'cpu*'}}{units}")


def test_a_star_leaves_a_column_that_is_named_for_another_input():
    export("web,memory (MiB)", lambda hour: (wave(hour), 900), 48)
    peaks = observed("generic", block="csv: h.csv, columns: {cpu: '*'}").seen.peaks
    assert (peaks["cpu"].value, peaks["memory"].value) == ("1.5 vCPU", "900 MiB")


@pytest.mark.parametrize(
    ("headings", "peak"),
    [("pod-a,pod-sum", "1.5 vCPU"), ("pod-a,pod-b", "3 vCPU"), ("pod_total a,pod_total b", "3 vCPU")],
)
def test_only_a_column_that_alone_is_named_as_a_total_is_left_out(headings, peak):
    export(headings, lambda hour: (wave(hour),) * 2, 48)
    assert observed("generic", block=PODS).seen.peaks["cpu"].value == peak


def test_a_pod_that_is_scaled_down_at_night_hides_no_peak():
    export("pod-a,pod-b,pod-c", lambda hour: (wave(hour), wave(hour), 0.6 if wave(hour) > 1.1 else ""), 72)
    assert observed("generic", block=PODS).warnings == []


def test_a_pod_that_lived_only_during_a_rise_is_no_running_total():
    export("pod-a,pod-b", lambda hour: (wave(hour), (hour - 9) / 20 if 10 <= hour < 30 else ""), 72)
    assert observed("generic", block=PODS).seen.peaks["cpu"].value == "2.283 vCPU"  # 1.483 + 16 / 20


def test_counters_of_pods_that_came_and_went_are_still_refused():
    export("pod-a,pod-b", lambda hour: (hour + 1, "") if hour < 30 else ("", hour - 29), 60)
    assert "running total" in refusal(observed, "generic", block=PODS)


@pytest.mark.parametrize(("minutes", "peak"), [(5, "2 vCPU"), (6, "5 vCPU")])
def test_a_pod_counts_as_no_busier_than_the_others_for_five_minutes(minutes, peak):
    def row(minute):
        return 1, "" if minute < 100 else 4 if minute < 100 + minutes else 1

    export("pod-a,pod-b", row, 1500, hours=1 / 60)
    assert observed("generic", block=PODS).seen.peaks["cpu"].value == peak


@pytest.mark.parametrize(("leader", "share"), [(1.74, None), (1.8, 0.474)])
def test_a_load_is_uneven_past_1_4_times_the_mean(leader, share):
    """1.75 is 1.4 times the mean of itself, 1 and 1."""
    export("pod-a,pod-b,pod-c", lambda hour: (leader * wave(hour), wave(hour), wave(hour)), 48)
    assert observed("generic", block=PODS).seen.busiest_share == share


def test_a_percentile_is_of_cpu_alone_and_is_said():
    export("cpu,memory (MiB)", lambda hour: (9, 2000) if hour == 50 else (1 + hour % 2, 500), 200)
    observed("generic", block="csv: h.csv, percentile: 99%")
    assert (only_role(planned()).required.vcpu, only_role(planned()).memory_mib) == (2, 2304)  # 2,000 × 1.15
    assert "percentile" in codes(planned().notes)


def test_a_percentile_needs_observed_usage():
    export("logins", wave, 48)
    assert "has none" in refusal(observed, block="csv: h.csv, percentile: 99%")


@pytest.mark.parametrize(("day", "is_stale"), [("2025-12-28", True), ("2025-12-30", False), ("2026-12-31", True)])
def test_a_history_is_stale_after_a_year_or_in_the_future(day, is_stale):
    write("h.csv", f"time,cpu\n{day} 00:00,1\n{day} 12:00,2\n")
    assert ("stale-history" in codes(sizer.observe(observing("generic")).services["app"].warnings)) == is_stale
