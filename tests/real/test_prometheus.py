"""90 days in a real Prometheus, with a counter's reset, a gap, a lost node and a short peak."""

import os
import shutil
from pathlib import Path

import pytest

import sizer
from benchmarks.prometheus import backfill, prometheus
from tests.helpers import codes, refusal
from tests.history.helpers import END, UNTIL, observing, only_role, planned, said

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ("prometheus", "promtool", "taskset")))
    and not os.environ.get("SIZER_REQUIRE_PROMETHEUS"),
    reason="it needs Prometheus and promtool, on Linux",
)
DAY = 86_400
PEAK, RESET, GAP, LOST = (END - days * DAY for days in (40, 30, 20, 10))
ODD_NAME = 'a"}.|\\b'


def is_scraped(node, time):
    return not (GAP < time <= GAP + 7200 or (node == "b" and LOST < time <= LOST + 3600))


def counter(node, each_connection):
    """Each node takes 650 connections a second, and 1,040 for five minutes."""
    total = 0
    for time in range(END - 90 * DAY - 600, END + 1, 100):
        total = 0 if (node, time) == ("a", RESET + 100) else total
        total += 100 * each_connection * (1040 if PEAK - 300 < time <= PEAK else 650)
        if is_scraped(node, time):
            yield time, total


def test_observing_it():
    samples = {}
    for node in "ab":
        labels = f'{{instance="{node}",job="edge",proxy="a\\"}}.|\\\\b"}}'
        for name, each in {"connections": 1, "http_requests": 10, "bytes_in": 1000, "bytes_out": 9000}.items():
            samples[f"haproxy_frontend_{name}_total{labels}"] = counter(node, each)
        samples[f"haproxy_frontend_current_sessions{labels}"] = ((time, 4000) for time, _ in counter(node, 0))
    backfill(Path(), samples)
    with prometheus(Path().resolve()) as url:
        options = {"prometheus": url, "until": UNTIL}
        assert "the query is empty" in refusal(
            sizer.observe, observing("haproxy", block="labels: {job: egde}"), **options
        )
        assert "400" in refusal(sizer.observe, observing("haproxy", block="queries: {tps: 'sum('}"), **options)
        file = observing("haproxy", block=f"labels: {{job: edge, proxy: [other, '{ODD_NAME}']}}")
        assert "only 90 days of the 120 days" in said(
            sizer.observe(file, window="120d", **options).services["app"].notes
        )
        seen = sizer.observe(file, **options).services["app"].seen

    assert {name: peak.value for name, peak in seen.peaks.items()} == {
        "tps": "2,080/s", "requests": "20,800/s", "throughput": "166.4 Mb/s", "connections": "8,000"
    }  # fmt: skip
    assert (seen.peaks["tps"].at, seen.yearly_trend) == ("2026-02-20T00:00:00Z", 0)
    service = planned()
    assert only_role(service).required.vcpu == 1.75  # 2,080 / 1,300 + 18,720 / 160,000 + 0.1664 / 4.6
    assert (service.warnings, {"gaps", "fewer-nodes"} <= set(codes(service.notes))) == ([], True)


def test_a_step_that_would_drop_targets_from_the_sum():
    """Four targets take 100 a second each, and are scraped every 60 s, each at a time of its own."""
    samples = {
        f'logins_total{{instance="{offset}"}}': [(time, 100 * time) for time in range(END - 2 * DAY + offset, END, 60)]
        for offset in (5, 20, 35, 50)
    }
    backfill(Path(), samples)
    with prometheus(Path().resolve()) as url:

        def observe(query, step="90s"):
            file = observing(block=f"queries: {{logins: '{query}'}}")
            return sizer.observe(file, prometheus=url, until=UNTIL, window="36h", step=step).services["app"]

        for range_, step in (("$step", "90s"), ("90s", "90s"), ("$step", "30s"), ("$step", "5m")):
            found = observe(f"sum(rate(logins_total[{range_}]))", step)
            assert (found.seen.peaks["logins"].value, found.warnings) == ("400/s", [])
            assert ("wider-range" in codes(found.notes)) == (step != "5m")
        assert "give increase() a range of 180 s" in refusal(observe, "sum(increase(logins_total[90s])) / 90")
