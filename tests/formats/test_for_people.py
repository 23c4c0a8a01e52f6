import re

import pytest
from rich.cells import cell_len

import sizer
from sizer.formats.html import BOTTOM, LEFT, RIGHT, plot
from tests.helpers import GCM, PROFILES, ROOT, load, run, unwrapped, workload


def test_the_table_has_the_answer_and_then_the_load():
    lines = run("plan", workload("avi", f"tps: 20k, cipher: {GCM}, throughput: 5 Gbps")).stdout.splitlines()
    assert [unwrapped(line) for line in lines[:12]] == [
        "Service Count Each Disk Scale-out Limited by",
        "app: Service Engines 3 8 vCPU, 16 GiB 37 GB native CPU",
        "app: Controllers 3 6 vCPU, 32 GiB 128 GB",
        "Total: 3 Service Engines, 24 vCPU, 48 GiB. Sized for 100% utilization, N+1.",
        "The total leaves out the Controllers.",
        "",
        "Load 20,000 TLS handshakes/s, 5 Gb/s of TLS traffic, cipher",
        "ECDHE-ECDSA-AES128-GCM-SHA256",
        "CPU 15 vCPU of load: 2 Service Engines, plus 1 spare",
        "",
        "Capacity used Normal One Service Engine down",
        "CPU 63% 94% ██████████████████▊",  # 94% of 20 cells is 18.8
    ]
    explained = unwrapped(run("plan", "w.yaml", "--explain").stdout)
    assert "Also fits 2 × 16 vCPU (native), 5 × 4 vCPU (ECMP), 8 × 2 vCPU (ECMP)" in explained


def widest(*commands):
    return max(cell_len(line) for command in commands for line in run(*command).stdout.splitlines())


@pytest.mark.parametrize("name", PROFILES)
def test_everything_fits_80_columns_when_piped(name):
    example = ROOT / "examples" / f"{name}.yaml"
    long = workload("nginx", "tps: 1e15", name="n" * 200, top=f"name: {'w' * 90}")
    commands = [("plan", example, "--explain"), ("forecast", example), ("diff", example, long), ("plan", long)]
    assert widest(*commands, ("profiles", "show", name)) <= 80


@pytest.mark.parametrize(("columns", "width"), [("20", 60), ("60", 60), ("100", 100), ("300", 120)])
def test_the_table_follows_columns_and_counts_a_japanese_names_real_width(columns, width, monkeypatch):
    monkeypatch.setenv("COLUMNS", columns)
    name = "東京" * 40
    proposed = "proposed: {proxy: {nodes: 2, vcpu: 1, memory: 1 GiB}}"
    file = workload("haproxy", "tps: 100", proposed, name=name, top=f"name: {name}")
    assert width - 10 < widest(("plan", file), ("check", file), ("forecast", file), ("diff", file, file)) <= width
    assert run("plan", file).stdout.partition("\nToday")[0].count("京") == 40


def test_a_name_is_never_markup():
    name = "[bold red]x[/] :smile:"
    assert name in run("plan", workload("nginx", "tps: 1", name=f"'{name}'")).stdout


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
    assert "Total: " in run("plan", "-", "--strict", stdin=run("init", *PROFILES).stdout).stdout


@pytest.mark.parametrize("name", PROFILES)
def test_each_input_that_init_comments_out_plans_once_it_is_put_in(name):
    text = run("init", name).stdout
    lines = re.findall(r"(?m)^      # [a-z_]+: .*$", text)
    assert lines or name in ("sidewinder",)
    for line in lines:
        run("plan", "-", stdin=text.replace(line, line.replace("# ", "", 1)))


def test_the_charts_lines_meet_where_the_fleet_is_full():
    proposed = "proposed: {gateway: {nodes: 2, vcpu: 4, memory: 1 GB}}"
    future = sizer.forecast(
        load("secure-gateway", "sessions: 1000", proposed, top="growth: {rate: 100%, years: 1}")
    ).services["app"]
    drawn = plot(future, future.roles["gateway"])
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
    page = run("plan", ROOT / "examples/planning-meeting.yaml", "--format", "html", "--explain").stdout
    for part in ("One zone down", "Also fits", "assumptions and notes", "SSL Performance (published)", "Monthly"):
        assert part in page


@pytest.mark.parametrize(
    "command", ["plan -f table", "plan -f csv", "check -f table", "forecast -f csv", "plan --scenario x"]
)
def test_no_line_is_a_workflow_command(command):
    proposed = "proposed: {server: {nodes: 2, vcpu: 2, memory: 2 GiB}}"
    file = workload("keycloak", "logins: 1", proposed, name=f"'::error::{'x ' * 18}::y'", file="::w.yaml")
    first, *rest = command.split()
    result = run(first, file, *rest, exits=2 if "--scenario" in rest else 0)
    assert result.output
    assert not any(line.lstrip().startswith("::") for line in result.output.splitlines())
