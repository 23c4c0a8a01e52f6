import pytest

import sizer
from sizer.formats.chart import BOTTOM, LEFT, RIGHT, chart
from tests.helpers import GCM, PROFILES, ROOT, load, run, unwrapped, workload


def test_the_table_leads_with_the_answer():
    lines = run("plan", workload("avi", f"tps: 20k, cipher: {GCM}, throughput: 5 Gbps")).stdout.splitlines()
    assert [unwrapped(line) for line in lines[:8]] == [
        "w up to 100% busy, survives losing a node",
        "",
        "app Avi Service Engines, figures from 2016",
        "3 × 8 vCPU, 2 GiB, native scale-out the load needs 15.0 vCPU",
        "15 GB of disk each",
        "normal one node lost",
        "cpu ◀ 63% ██████████████░ 94%",
        "packets 28% ██████░░░░░░░░░ 42%",
    ]
    assert "  also fits: 2 × 16 vCPU (native), 5 × 4 vCPU (ECMP), 8 × 2 vCPU (ECMP)" in lines


@pytest.mark.parametrize("name", PROFILES)
def test_everything_fits_80_columns(name):
    example = ROOT / "examples" / f"{name}.yaml"
    long = workload("nginx", "tps: 1e15", name="n" * 200, top=f"name: {'w' * 90}")
    commands = [
        ("plan", example, "--explain"),
        ("forecast", example),
        ("diff", example, long),
        ("plan", long),
        ("profiles", "show", name),
    ]
    assert max(len(line) for command in commands for line in run(*command).stdout.splitlines()) <= 80


def test_show_is_the_reference():
    text = unwrapped(run("profiles", "show", "avi").stdout)
    for fact in (
        "packet_size traffic, size, default 1.5 kB (assumed)",
        "4,543/s, 9,237/s",
        "SSL Performance, NIC",
        "Xeon E5-2630",
        "2016",
    ):
        assert fact in text
    assert [line.split()[0] for line in run("profiles").stdout.splitlines()] == PROFILES


def test_init_plans_as_it_stands():
    assert "total" in run("plan", "-", "--strict", stdin=run("init", *PROFILES).stdout).stdout


def test_the_charts_lines_meet_where_the_fleet_is_full():
    proposed = "proposed: {gateway: {nodes: 2, vcpu: 4, memory: 1 GB}}"
    future = sizer.forecast(
        load("secure-gateway", "sessions: 1000", proposed, top="growth: {rate: 100%, years: 1}")
    ).services["app"]
    drawn = chart(future, future.roles["gateway"])
    demand, capacity = (
        [tuple(map(float, p.split(","))) for p in line.split()] for line in (drawn.demand, drawn.capacity)
    )
    assert demand[0] + demand[-1] == pytest.approx(capacity[0] + capacity[-1], abs=0.2)
    assert (demand[0], demand[-1][0]) == ((LEFT, drawn.proposed), RIGHT)
    assert BOTTOM - demand[-1][1] == pytest.approx(2 * (BOTTOM - demand[0][1]), abs=0.2)


@pytest.mark.parametrize("format", ["table", "json", "csv", "markdown", "html"])
def test_a_forecast_in_which_nothing_fits_is_still_shown(format):
    assert "nothing fits" in run("forecast", workload("avi", "tps: 2M, cipher: rsa"), "--format", format).stdout


def test_the_page_has_every_part():
    page = run("plan", ROOT / "examples/planning-meeting.yaml", "--format", "html").stdout
    for part in (
        "<svg",
        "One zone lost",
        "Alternatives:",
        "Assumptions and notes",
        "published: SSL Performance",
        "A month",
    ):
        assert part in page
