"""Rows and columns that would mislead a fit. Unless a test says otherwise, a vCPU does 1,000 requests a second."""

import random
from pathlib import Path

import pytest
import yaml

from tests.helpers import codes, run, service, write

CLEAN = [(requests, requests / 1000) for requests in range(400, 3300, 400)]


def calibrated(rows, *options, header="requests (/s),busy_vcpu"):
    write("m.csv", "\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    report = run("calibrate", "m.csv", "-o", "mine.yaml", *options).stderr
    figures = yaml.safe_load(Path("mine.yaml").read_bytes())["figures"]
    return next(figure["value"] for name, figure in figures.items() if name.endswith("per_vcpu")), report


def warnings():
    return codes(service("mine.yaml", "requests: 100").warnings)


@pytest.mark.parametrize(
    ("row", "why"),
    [
        ((2e7, 1.5), "outlier"), ((1600, 0.01), "outlier"), ((1600, 0), "outlier"), ((100, 3), "outlier"),
        ((1600, 900), "outlier"), (("", 1), "a gap"), ((800, "NaN"), "a gap"), (("n/a", "null"), "a gap"),
    ],
)  # fmt: skip
def test_one_bad_row_is_left_out_and_named(row, why):
    capacity, report = calibrated([*CLEAN[:3], row, *CLEAN[3:]])
    assert (capacity, f"left out: row 5 ({why}" in report, warnings()) == ("1000/s", True, [])


def test_an_outlier_among_several_demands():
    draw = random.Random(1).uniform
    rows = [(a := draw(0, 900), b := draw(0, 90), (a / 1000 + b / 100) * draw(0.97, 1.03)) for _ in range(30)]
    capacity, report = calibrated([*rows, (5e6, 5e5, 1)], header="requests (/s),logins (/s),busy_vcpu")
    assert float(capacity.removesuffix("/s")) == pytest.approx(1000, rel=0.03)
    assert "left out: row 32 (outlier" in report


@pytest.mark.parametrize("options", [("--vcpu", "4"), ("--vcpu", "16"), ()])
def test_rows_past_saturation_even_when_they_are_most(options):
    capacity, report = calibrated([*CLEAN, *((requests, 4) for requests in range(4500, 15_000, 1000))], *options)
    assert (capacity, "rows 10 to 20 (past saturation" in report, warnings()) == ("1000/s", True, [])


def test_a_totals_row_goes_only_by_its_label():
    total = (sum(requests for requests, _ in CLEAN), sum(busy for _, busy in CLEAN))
    header = "step,requests (/s),busy_vcpu"
    rows = [("a", *row) for row in CLEAN]
    assert "row 10 (it is labelled as a total)" in calibrated([*rows, ("Total", *total)], header=header)[1]
    assert "on 9 rows" in calibrated([*rows, ("z", *total)], header=header)[1]


@pytest.mark.parametrize(("outliers", "expected"), [(2, []), (3, ["poor-fit"])])
def test_over_a_fifth_of_outliers_is_a_poor_fit(outliers, expected):
    assert calibrated([*CLEAN, *[(90_000, 1.5)] * outliers])[0] == "1000/s"
    assert warnings() == expected


@pytest.mark.parametrize(("error", "expected"), [("15%", []), ("15.1%", ["poor-fit"])])
def test_a_median_error_over_15_percent_is_a_poor_fit(error, expected):
    calibrated(CLEAN)
    write("mine.yaml", Path("mine.yaml").read_text().replace("median_error: 0.0%", f"median_error: {error}"))
    assert warnings() == expected


def test_cpu_that_doesnt_follow_a_steady_load():
    draw = random.Random(1).uniform
    assert "didn't follow the load" in calibrated([(draw(800, 900), draw(0.8, 1)) for _ in range(99)])[1]
    assert warnings() == ["poor-fit"]


@pytest.mark.parametrize(
    ("header", "cpu", "options"),
    [
        ("Requests/s,CPU %", lambda busy: busy * 25, ("--vcpu", "4")),
        ("requests per second,%CPU", lambda busy: busy * 25, ("--vcpu", "4")),
        ("rps,CPU (millicores)", lambda busy: busy * 1000, ()),
        ("request_rate,cpu_cores", float, ()),
        ("requests (/s),busy_vcpu (mean)", float, ()),
        ("requests (/s),cpu_percent (mean)", lambda busy: busy * 25, ("--vcpu", "4")),
        ("requests (/s),CPU(cores)", lambda busy: f"{busy * 1000:.0f}m", ()),
        ("calls,used", lambda busy: busy * 1000, ("--demand", "calls (/s)", "--cpu", "used (m)")),
    ],
)
def test_headings(header, cpu, options):
    assert calibrated([(requests, cpu(busy)) for requests, busy in CLEAN], *options, header=header)[0] == "1000/s"


@pytest.mark.parametrize("heading", ["memory_used (MiB)", "RSS (MB)", "mem_free (GiB)", "heap_bytes", "Memory %"])
def test_memory_is_never_a_demand(heading):
    calibrated(
        [(*row, 3 * row[0] + index % 2) for index, row in enumerate(CLEAN)], header=f"requests (/s),busy_vcpu,{heading}"
    )
    assert list(yaml.safe_load(Path("mine.yaml").read_bytes())["inputs"]) == ["requests"]


def test_only_the_columns_that_are_named():
    rows = [(*row, index, 7) for index, row in enumerate(CLEAN)]
    _, report = calibrated(rows, "--demand", "Requests", header="requests (/s),busy_vcpu,Failures/s,p99 (ms)")
    assert "left out: Failures/s (not among --demand)" in report
    assert "did you mean" in run("calibrate", "m.csv", "--demand", "reqests", exits=2).stderr
