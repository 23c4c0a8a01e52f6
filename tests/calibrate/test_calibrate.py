from pathlib import Path

import pytest
import yaml

from tests.helpers import DATA, NO_SPARE, codes, role, run, service, write

# busy = handshakes / 200 + gigabits / 4, exactly
LOADS = [(100, 1.5), (150, 0.5), (50, 2.5), (20, 3.25), (180, 0.25), (120, 1), (10, 3.5), (60, 2)]
HEADER = "handshakes (/s),throughput (Gb/s),busy_vcpu"


def table(loads=LOADS, idle=0, header=HEADER, cell=str):
    return "\n".join([header, *(f"{a},{b},{cell(round(a / 200 + b / 4 + idle, 6))}" for a, b in loads)]) + "\n"


def calibrated(saved, *options):
    Path("m.csv").write_bytes(saved if isinstance(saved, bytes) else saved.encode())
    run("calibrate", "m.csv", "--name", "mine", "-o", "mine.yaml", *options)
    return {name: figure["value"] for name, figure in yaml.safe_load(Path("mine.yaml").read_bytes())["figures"].items()}


def with_column(heading, cell, text=None):
    first, *rows = (text or table()).splitlines()
    return "\n".join([f"{heading},{first}", *(f"{cell(index)},{row}" for index, row in enumerate(rows))])


@pytest.mark.parametrize(
    "saved",
    [
        table(),
        table().replace(",", ";").replace(".", ",").encode("utf-8-sig"),
        table().replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        "Load test, March\n\n" + table().replace("\n", "\n,,\n"),
        "sep=;\n" + table().replace(",", ";"),
        table(header='"Handshakes [1/s]", Throughput (Gbit/s) ,Busy vCPU'),
        table(header="handshakes (handshakes/s),throughput (Gb/s),busy_vcpu") + "# the end\n",
        with_column("Time", lambda i: f"2026-03-01 10:0{i}:00"),
        with_column("timestamp", lambda i: 1772359200000 + i),
        with_column("host", lambda i: f"web{i}"),
        with_column("host", lambda i: f"web{i}") + "\nTotal,690,14.5,99",
        table(header="HANDSHAKES (/S),throughput \uff08Gb/s\uff09,BUSY_VCPU"),
        with_column("", lambda i: i),
        with_column(
            "vcpu", lambda i: 2, table(header=HEADER.replace("busy_vcpu", "cpu_percent"), cell=lambda x: f"{x * 50}%")
        ),
        table().replace("100,1.5", "0.1 K,1500 Mb/s"),
        table() + table(),
    ],
)
def test_files_as_people_export_them(saved):
    figures = calibrated(saved)
    assert (figures["handshakes_per_vcpu"], figures["throughput_per_vcpu"].split()[0]) == ("200/s", "4")
    assert "idle_vcpu" not in figures


def test_the_profile_plans_checks_and_shows_its_error():
    calibrated(table())
    planned = service("mine.yaml", "handshakes: 1000, throughput: 10 Gbps", "policy: {max_utilization: 75%}")
    server = planned.roles["server"]
    assert (server.required.vcpu, server.nodes, server.bound_by) == (7.5, 11, "cpu")
    assert (planned.profile_error, planned.warnings) == ({"median": 0, "worst": 0}, [])
    assert "profile-error" in codes(planned.notes)
    run("profiles", "test", "mine.yaml")
    run("plan", "-", stdin=run("init", "mine.yaml").stdout)


@pytest.mark.parametrize(
    ("demand", "warns"), [("180", set()), ("181", {"extrapolated"}), ("150, throughput: 1 Gbps", {"extrapolated"})]
)
def test_more_load_on_a_node_than_was_measured(demand, warns):
    calibrated(table())  # at most 180 handshakes, and 0.9625 vCPU
    assert set(codes(service("mine.yaml", f"handshakes: {demand}", NO_SPARE).warnings)) == warns


def test_an_idle_cost_is_fitted_when_some_rows_are_light():
    assert calibrated(table([*LOADS, (5, 0.1), (0, 0)], idle=0.05), "--vcpu", "2")["idle_vcpu"] == "0.05"
    assert role("mine.yaml", "handshakes: 3900", NO_SPARE).nodes == 10  # 19.5 / (2 − 0.05)


def test_rows_near_saturation_get_no_idle_cost():
    figures = calibrated((DATA / "nginx-load-test.csv").read_bytes())
    assert "idle_vcpu" not in figures
    # The file's EC-only row has 119.9 handshakes on 0.7145 vCPU: about 168 a vCPU
    assert float(figures["ec_handshakes_per_vcpu"].removesuffix("/s")) == pytest.approx(168, rel=0.1)


def test_the_error_is_of_rows_left_out():
    # Without the last row the cost is 0.01, which predicts 1 where 1.3 was measured; with it, 0.011 for the others
    write("m.csv", "requests (/s),busy_vcpu\n100,1\n100,1\n100,1\n100,1.3\n")
    assert "median 10.0%, worst 23.1%" in run("calibrate", "m.csv").stderr


def test_a_cost_is_never_negative():
    figures = calibrated("a (/s),b (/s),busy_vcpu\n10,0,1\n10,5,0.9\n20,1,2\n20,9,1.8\n")
    assert "b_per_vcpu" not in figures
    assert "unmeasured-cost" in codes(service("mine.yaml", "a: 1, b: 1").warnings)


def test_a_smaller_node_than_was_measured_warns():
    calibrated(table(), "--vcpu", "8")
    planned = service("mine.yaml", "handshakes: 100", "pin: {server: {vcpu: 2}}")
    assert (planned.roles["server"].nodes, codes(planned.warnings)) == (2, ["extrapolated"])


@pytest.mark.parametrize(("heading", "unit"), [("memory (MiB)", ""), ("memory_mb", ""), ("Memory", " MiB")])
def test_memory(heading, unit):
    calibrated(with_column(heading, lambda i: f"{500 + 2 * LOADS[i][0]}{unit}"))
    assert role("mine.yaml", "handshakes: 150", NO_SPARE).memory_mib == 1024  # 800 MiB, in steps of 256


def test_ignore():
    assert "run_per_vcpu" not in calibrated(with_column("Run", lambda i: i + 7), "--ignore", "run")


def test_columns_named_like_keywords_or_figures():
    header = "in (/s),load_in_per_vcpu (Gb/s),busy_vcpu"
    calibrated(table(header=header))
    assert role("mine.yaml", "load_in: 400").required.vcpu == 2


def test_as_many_columns_as_the_limit_allows_still_make_a_profile():
    names = [f"{'x' * 47}_{i:02}" for i in range(16)]
    rows = [[int(i == row % 16) * (row + 1) for i in range(16)] for row in range(32)]
    lines = [",".join(map(str, [*row, sum(row) / 10])) for row in rows]
    calibrated("\n".join([",".join([*(f"{name} (/s)" for name in names), "busy_vcpu"]), *lines]))
    assert role("mine.yaml", f"{names[15]}: 50").required.vcpu == 5


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (table(LOADS[:3]), "run at least 1 more"),
        (table([(a, a / 50) for a, _ in LOADS]), "raises throughput while handshakes stays the same"),
        (table([(a, 0) for a, _ in LOADS]), "throughput is zero in every row"),
        (table().replace("150,", "many,"), "m.csv:3:1: row 3, column 'handshakes (/s)': 'many' is not a number"),
        (table(LOADS[:4]).replace("150,", ","), "left out: row 3 (a gap)"),
        (table().replace("150,", "-150,"), "negative"),
        (table().replace("150,", "1e999,"), "limit"),
        (table().replace("150,", "150 MB,"), "isn't the column's"),
        (table().replace(" (/s)", ""), "it has no unit"),
        (table().replace("(/s)", "(ms)"), "pass --ignore handshakes"),
        (table().replace("busy_vcpu", "cpu_percent"), "the CPU that was used isn't known"),
        (table().replace("busy_vcpu", "cpu"), "pass --cpu 'cpu (vCPU)'"),
        (table().replace("busy_vcpu", "used"), "The headings found are 'handshakes (/s)', 'throughput (Gb/s)', 'used'"),
        (table().replace(",", ";").replace("1.5", "1,5"), "both decimal commas"),
        ("a (/s);busy_vcpu\n1.000;1\n2.000;2\n3.000;3\n", "1000 if the dot marks thousands, or 1 if"),
        (with_column("memory", lambda i: 500), "memory (MiB)"),
        (HEADER, "no rows"),
        (table().upper(), "bits or bytes"),
        (table(header=f"{HEADER}\n/s,Gb/s,-"), "m.csv:2: this row has no numbers"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_refusals(saved, message):
    assert message in run("calibrate", write("m.csv", saved), "-o", "mine.yaml", exits=2).stderr
    assert not Path("mine.yaml").exists()


def test_the_profile_says_that_it_was_fitted():
    assert "Fitted by `sizer calibrate`" in run("calibrate", write("t.csv", table())).stdout
