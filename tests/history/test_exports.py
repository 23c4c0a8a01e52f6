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
        ("time,logins,cpu (%)\n2026-01-13,1,2\n2026-01-14,1,2\n", "no unit of busy CPU"),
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
    assert "10 days of h.csv, 2026-01-05 to 2026-01-14, in steps of 1 h" in first
    assert "█ 150/s 2026-01-14 23:00" in first
    assert "server spends 2 × what the profile says" in first
    export("logins,cpu", lambda hour: (30 + 30 * (hour % 10), 3 + 3 * (hour % 10)), 240)
    assert "logins 150/s → 300/s; cpu of server 2 × → 1.5 ×" in unwrapped(run("observe", "w.yaml").stdout)


def test_the_same_history_gives_the_same_file():
    export("logins", lambda hour: hour % 7, 99)
    before = Path(sizer.observe(observing()).path).read_bytes()
    assert Path(sizer.observe(sizer.load_workload("w.yaml")).path).read_bytes() == before
