from pathlib import Path

import pytest

import sizer
from tests.helpers import codes, refusal, run, unwrapped, write
from tests.history.helpers import export, observed, observing, only_role, planned, said

CLEAN = "time,logins (/s)\n2026-01-13 09:00:00,1200.5\n2026-01-13 10:00:00,30\n2026-01-13 11:00:00,45\n"


def with_times(*times):
    return "time,logins (/s)\n" + "".join(
        f"{time},{value}\n" for time, value in zip(times, (1200.5, 30, 45), strict=True)
    )


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        "sep=,\r\n" + CLEAN.replace("time", '"Time"'),
        CLEAN.replace(",", ";").replace(".", ",").encode("utf-8-sig"),
        CLEAN.replace(" (/s)", "").replace("1200.5", "1.2005K req/s").replace(",30", ",30 ops/s"),
        CLEAN.replace("logins (/s)", "Logins/s") + "Total,1275.5\n",
        CLEAN.replace("/s", "/min").replace("1200.5", "72030"),
        "\n".join([CLEAN.splitlines()[0], *reversed(CLEAN.splitlines()[1:])]),
        CLEAN + CLEAN,
        CLEAN + "2026-01-13 12:00:00,null\n",
        with_times(1768294800, 1768298400, 1768302000),
        with_times(1768294800000, 1768298400000, 1768302000000),
        with_times("2026-01-13T10:00:00+01:00", "2026-01-13T10:00:00Z", "2026-01-13 11:00:00 UTC"),
        with_times("1/13/2026 9:00 AM", "1/13/2026 10:00 AM", "1/13/2026 12:00 PM"),
        with_times("13/01/26 09:00", "13/01/26 10:00", "13/01/26 11:00"),
        with_times("13 Jan 2026 09:00", "13-Jan-2026 10:00", '"January 13, 2026 11:00 AM"'),
        with_times("13.01.2026 09:00", "13.01.2026 10:00", "13.01.2026 11:00"),
        with_times(46035.375, 46035.416667, 46035.458333),
        with_times(2026011309, 2026011310, 2026011311) + ",1275.5\n",
        with_times(202601130900, 202601131000, 202601131100),
        with_times(1768294800 * 10**9, 1768298400 * 10**9, 1768302000 * 10**9),
        CLEAN.replace("time", "Time (UTC)").replace("(/s)", "(max) [per second]"),
        CLEAN.replace("(/s)", "(x1000)").replace("1200.5", "1.2005").replace(",30", ",0.03").replace(",45", ",0.045"),
        with_times("2026/01/13 9:00:00", "2026/01/13 10:00:00", "2026/01/13 11:00:00"),
    ],
)
def test_exports_as_people_save_them(saved):
    Path("h.csv").write_bytes(saved if isinstance(saved, bytes) else saved.encode())
    peak = observed().seen.peaks["logins"]
    assert (peak.value, peak.at[:16]) == ("1,200.5/s", "2026-01-13T09:00")


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (CLEAN.replace("logins", "sign-ins"), "h.csv:1: a column is missing; it needs a column of times"),
        (CLEAN.replace("logins", "sign-ins"), "The headings found are 'time', 'sign-ins (/s)'"),
        (CLEAN.replace(",30", ",-30"), "h.csv:3:2: row 3, column 'logins (/s)': '-30' is negative"),
        (CLEAN.replace(",30", ",30 MB"), "doesn't suit logins"),
        (CLEAN.replace("/s", "%"), "doesn't suit logins"),
        (CLEAN.replace("2026-01-13 10:00:00", "noon"), "h.csv:3:1: 'noon' is no time"),
        (with_times("1/2/2026", "1/3/2026", "1/4/2026"), "the day could be the month"),
        (CLEAN.replace("10:00", "09:00"), "h.csv:3:1: an earlier row has this time too"),
        ("time,logins\n2026-01-13,1\n", "more than one time"),
        ("time,logins\n2026-01-13,0\n2026-01-14,0\n", "no demand above zero"),
        ("time,logins\n2026-01-13,\n2026-01-14,\n", "logins has no numbers"),
        ("time,logins,Logins\n2026-01-13,1,2\n2026-01-14,1,2\n", "two columns are named logins"),
        ("time,logins,cpu (%)\n2026-01-13,1,2\n2026-01-14,1,2\n", "it is a percentage"),
        (CLEAN.replace("/s", "lakhs"), "h.csv:1:2: column 'logins (lakhs)': sizer doesn't understand 'lakhs'"),
        (CLEAN.replace("(/s)", "(scaled) (/s)"), "doesn't understand 'scaled'"),
        (CLEAN.replace("(/s)", "[monthly]"), "doesn't understand 'monthly'"),
        (CLEAN.replace("time", "time (since the start)"), "doesn't understand 'since the start'"),
        (CLEAN.replace("/s", "count"), "units: {logins: /5min}"),
        (CLEAN.replace("/s", "Sum"), "units: {logins: /5min}"),
        ("time,cpu\n2026-01-13,1\n2026-01-14,1\n", "no demand of app is left to observe"),
    ],
)
def test_refusals(saved, message):
    write("h.csv", saved)
    assert message in refusal(observed)
    assert not Path("w.observed.yaml").exists()


def test_an_hour_repeats_when_the_clocks_go_back():
    export("logins", lambda hour: 30, 48)
    write("h.csv", Path("h.csv").read_text() + "2026-01-06 02:00:00,45\n")
    assert observed().seen.peaks["logins"].value == "45/s"


def test_a_bandwidth_needs_its_unit():
    export("throughput", lambda hour: 5, 3)
    assert "end the heading with one, such as (B/s)" in refusal(observed, "haproxy")
    export("throughput (MB/s)", lambda hour: 125, 3)
    assert observed("haproxy").seen.peaks["throughput"].value == "1 Gb/s"


def test_patterns_add_up_their_columns_and_say_so():
    export("pod[1],pod[2],other", lambda hour: (10, "" if hour == 1 else 5, 99), 3)
    service = observed(block="csv: h.csv, columns: {logins: 'POD[?]'}")
    assert service.seen.peaks["logins"].value == "15/s"
    assert "some have gaps in 1 row" in said(service.notes)
    assert "aren't used: other" in said(service.notes)
    assert "w.yaml:6:" in refusal(observed, block="csv: h.csv, columns: {logins: 'pod*', logouts: nothing}")


def test_a_typed_input_is_not_observed():
    export("logins,refreshes", lambda hour: (150, 1200), 3)
    assert "not observed: refreshes" in said(observed("keycloak", "refreshes: 120").notes)
    assert only_role(planned()).required.vcpu == 11  # 150 / 15 + 120 / 120


@pytest.mark.parametrize(("missing", "warnings"), [(4, []), (20, ["partial-history"])])
def test_gaps_are_named_in_every_plan(missing, warnings):
    export("logins", lambda hour: None if 10 <= hour < 10 + missing else 30, 100)
    observed()
    service = planned()
    assert codes(service.warnings) == warnings
    assert f"no data for {missing} h, in 1 gap" in said([*service.warnings, *service.notes])


def test_a_gap_in_one_series_is_filled_and_not_taken_as_zero():
    export("logins,refreshes", lambda hour: (150, "") if hour == 10 else (15, 120), 30)
    assert "refreshes has gaps of 1 h" in said(observed().notes)
    assert only_role(planned()).required.vcpu == 11


@pytest.mark.parametrize(("hours", "is_coarse"), [(0.25, False), (1, True)])
def test_a_coarse_step(hours, is_coarse):
    export("logins", lambda step: 30, 10, hours)
    assert ("coarse-step" in codes(observed().notes)) == is_coarse


def test_what_observe_prints():
    export("logins,cpu", lambda hour: (15 + 15 * (hour % 10), 2 + 2 * (hour % 10)), 240)
    first = unwrapped(run("observe", observing()).stdout)
    assert "10 days of h.csv, up to 14 Jan 2026, in steps of 1 h" in first
    assert "150/s 2026-01-14 23:00 █" in first
    assert "server uses 2 × the CPU that the profile says" in first
    export("logins,cpu", lambda hour: (30 + 30 * (hour % 10), 3 + 3 * (hour % 10)), 240)
    assert "logins 150/s → 300/s; CPU of server 2 × → 1.5 ×" in unwrapped(run("observe", "w.yaml").stdout)


def test_the_same_history_gives_the_same_file():
    export("logins", lambda hour: hour % 7, 99)
    before = Path(sizer.observe(observing()).path).read_bytes()
    assert Path(sizer.observe(sizer.load_workload("w.yaml")).path).read_bytes() == before


@pytest.mark.parametrize(
    ("heading", "units", "per_second"),
    [
        ("Logins (thousands)", "", 3_600_000),
        ("Logins in thousands per minute", "", 60_000),
        ("Logins ('000s/hour)", "", 1000),
        ('"Logins (millions, daily)"', "", 41_666.7),
        ("Hourly logins", "", 1),
        ("logins_rpm", "", 60),
        ("Logins per 5 min", "", 12),
        ("Logins (c/m)", "", 60),
        ('"sum(rate(logins_total{realm=""a""}[5m]))"', "", 3600),
        ("RequestCount Sum", "/5m", 12),
        ("Logins (eu-west)", "/min", 60),
        ("Logins (thousands)", "/hour", 1000),
    ],
)
def test_what_a_heading_says_of_its_numbers(heading, units, per_second):
    export(heading, lambda hour: 3600, 30)
    given = f", units: {{logins: {units}}}" if units else ""
    assert (
        observed(block=f"csv: h.csv, columns: {{logins: '*'}}{given}").seen.peaks["logins"].value == f"{per_second:,}/s"
    )


def test_a_heading_that_a_comma_has_split_is_refused():
    export("Logins (millions, daily)", lambda hour: 3600, 30)
    assert "Logins (" in refusal(observed, block="csv: h.csv, columns: {logins: 'Logins*'}")


def test_an_inputs_own_name_holds_no_unit():
    export("daily_logins,logins (/s)", lambda hour: (50_000, 20), 30)
    peaks = observed("access-manager").seen.peaks
    assert (peaks["daily_logins"].value, peaks["logins"].value) == ("50,000", "20/s")


def test_units_dont_overrule_a_heading():
    export("logins (/min)", lambda hour: 60, 30)
    assert "has a unit of its own" in refusal(observed, block="csv: h.csv, units: {logins: /s}")


def test_series_sampled_at_different_times_leave_no_gap():
    export("logins,refreshes", lambda row: (150, "") if row % 2 else ("", 120), 3000, hours=1 / 120)
    assert observed().warnings == []
    assert only_role(planned()).required.vcpu == 11


def test_a_pod_that_replaces_another_isnt_counted_twice():
    export("old,new", lambda hour: (30, "") if hour < 20 else ("", 30), 40)
    assert observed(block="csv: h.csv, columns: {logins: '*'}").seen.peaks["logins"].value == "30/s"


@pytest.mark.parametrize(
    "counter",
    [lambda hour: 500 * hour, lambda hour: 10**9 + 1000 * hour + 900 * (hour % 2), lambda hour: 500 * (hour % 70)],
)
def test_a_running_total_is_refused_unless_it_has_a_unit(counter):
    export("logins", counter, 100)
    assert "looks like a running total" in refusal(observed)
    assert observed(block="csv: h.csv, units: {logins: /day}").seen.step_seconds == 3600


def test_a_column_of_weekdays_names_no_series():
    export("weekday,logins", lambda day: ("MTWHFSU"[day % 7], 30), 28, hours=24)
    assert observed().seen.peaks["logins"].value == "30/s"


def test_other_line_ends_leave_the_observed_file_valid_and_so_does_a_missing_csv():
    export("logins", lambda hour: 30, 30)
    observed()
    Path("h.csv").write_bytes(Path("h.csv").read_bytes().replace(b"\n", b"\r\n"))
    assert only_role(planned()).required.vcpu == 2
    Path("h.csv").unlink()
    assert only_role(planned()).required.vcpu == 2


@pytest.mark.parametrize(
    ("heading", "inputs", "warns"),
    [
        ("refresh", "", True),
        ("Tokens/s", "", True),
        ("latency", "", False),
        ("Tokens/s", "refreshes: 0, client_grants: 0", False),
    ],
)
def test_an_unused_column_that_may_be_a_demand_left_out(heading, inputs, warns):
    export(f"logins,{heading}", lambda hour: (30, 5), 30)
    assert codes(observed("keycloak", inputs).warnings) == ["partial-history"] * warns


def test_a_dot_beside_whole_numbers_may_mark_thousands():
    write("h.csv", CLEAN.replace("1200.5", "1.200"))
    assert refusal(observed).startswith("h.csv:2:2: row 2, column 'logins (/s)': '1.200' is ambiguous; write 1200 if")
    write("h.csv", CLEAN.replace("1200.5", "1.200").replace(",45", ",45.5"))
    assert observed().seen.peaks["logins"].value == "45.5/s"
