"""The closed loop: Prometheus watches a quiet day, and sizer predicts the CPU at twice its peak."""

import json
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import NamedTuple

from benchmarks.prometheus import prometheus
from benchmarks.validate import load
from benchmarks.validate.scoring import run_sizer
from benchmarks.validate.servers import HOST, Server

GOAL = 0.10
PEAK_BUSY = 0.32
# Each hour's load, as a share of the peak.
HOURS = (
    0.2, 0.15, 0.1, 0.1, 0.15, 0.2, 0.35, 0.6, 0.85, 1, 1, 0.9,
    0.8, 0.85, 0.9, 0.9, 0.8, 0.7, 0.6, 0.5, 0.45, 0.4, 0.3, 0.25,
)  # fmt: skip
HAPROXY_MIXES = {
    "ten requests for each handshake": load.Mix(0, 40, 400, 10_000, PEAK_BUSY),
    "one request for each handshake": load.Mix(0, 40, 0, 10_000, PEAK_BUSY),
}
_FIRST_SCRAPE_SECONDS = 8
_RUNS = 5


class Run(NamedTuple):
    """`rate` is that of the subject's main input."""

    rate: float
    busy_vcpu: float


class Subject(NamedTuple):
    """`drive` runs a multiple of the day's peak load for so many seconds. `input` is the one that measures it."""

    profile: str
    role: str
    input: str
    labels: dict[str, str]
    server: Server
    metrics_port: int
    drive: Callable[[float, float], Run]


@contextmanager
def _cpu_exporter(server: Server) -> Iterator[int]:
    """Stands in for cAdvisor."""

    class Page(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(f"server_cpu_seconds_total {server.cpu_seconds()}\n".encode())

        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer((HOST, 0), Page) as exporter:
        threading.Thread(target=exporter.serve_forever, daemon=True).start()
        try:
            yield exporter.server_port
        finally:
            exporter.shutdown()


def _observe_day(subject: Subject, workload: Path, hour: int, hours: tuple[float, ...]) -> list[Run]:
    with (
        _cpu_exporter(subject.server) as cpu_port,
        prometheus(workload.parent, {subject.profile: subject.metrics_port, "cpu": cpu_port}) as url,
    ):
        time.sleep(_FIRST_SCRAPE_SECONDS)
        started = time.time()
        runs = [subject.drive(share, hour) for share in hours]
        window = f"{time.time() - started:.0f}s"
        print(run_sizer("observe", workload, "--prometheus", url, "--window", window, "--step", f"{hour}s"))
    return runs


def close_the_loop(subject: Subject, folder: Path, *, hour: int, short: bool) -> None:
    print(f"{subject.profile}: a day of {hour} s hours", file=sys.stderr)
    workload = Path(tempfile.mkdtemp(dir=folder)) / "day.yaml"
    observe = {"labels": subject.labels, "queries": {"cpu": "rate(server_cpu_seconds_total[$step])"}}
    workload.write_text(json.dumps({"services": {"s": {"profile": subject.profile, "observe": observe}}}))
    day = _observe_day(subject, workload, hour, HOURS[::3] if short else HOURS)
    runs = [subject.drive(2, hour) for _ in range(1 if short else _RUNS)]
    rate, busy = (statistics.fmean(values) for values in zip(*runs, strict=True))

    def planned(*options: str) -> dict:
        return json.loads(run_sizer("plan", workload, "--format", "json", *options))["services"]["s"]

    seen = planned()["observed"]
    # A generator's pace isn't exact, so the prediction is for the multiple that really ran.
    multiple = rate / float(seen["peaks"][subject.input]["value"].removesuffix("/s").replace(",", ""))
    predicted = planned("--set", f"scenarios.later.scale={multiple:.4f}")["roles"][subject.role]["required"]["vcpu"]
    by_vendor = (predicted - seen["cpu_fixed_vcpu"].get(subject.role, 0)) / seen["cpu_factors"].get(subject.role, 1)
    error = predicted / busy - 1
    goal = "" if short else f"  (goal {'met' if abs(error) <= GOAL else 'MISSED'})"
    print(f"{subject.profile}, a day: median {statistics.median(run.busy_vcpu for run in day):.0%} busy,", end=" ")
    print(f"at most {max(run.busy_vcpu for run in day):.0%}; at {multiple:.2f} x its peak, {busy:.3f} vCPU")
    print(f"  predicted {predicted:.2f}, {error:+.1%}{goal}; uncorrected {by_vendor:.2f}, {by_vendor / busy - 1:+.0%}")


def haproxy_subject(server: Server, mix: load.Mix) -> Subject:
    peak = load.paced(server, mix, trials=3, seconds=2)

    def drive(share: float, seconds: float) -> Run:
        row = load.measure(server, peak.times(share), seconds)
        return Run(row.requests, row.busy_vcpu)

    labels = {"job": "haproxy", "proxy": "web"}
    return Subject("haproxy", "proxy", "requests", labels, server, server.ports["metrics"], drive)
