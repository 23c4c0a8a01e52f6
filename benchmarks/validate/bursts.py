"""A burst of new TLS clients on a steady load: how long until the last is served, and what sizer predicted."""

import json
import random
import re
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks.validate import load, scoring
from benchmarks.validate.load import Mix, Row
from benchmarks.validate.servers import Server

SIZES = (1_000, 2_000, 4_000)
STEADY_SHARES = (0.2, 0.4)  # of the server's CPU
_REPLY_SIZE = 1_000
# So many that each is mostly idle, and a slow reply doesn't hold the steady load back.
_STEADY_CONNECTIONS = 400
_WARM_UP_SECONDS = 2
_LONGEST_SECONDS = 60


class Burst(NamedTuple):
    """`seconds` is until its last client has its reply."""

    clients: int
    steady_share: float
    steady_requests: float
    seconds: float


def measure_all(server: Server, short: bool) -> list[Burst]:
    """Each burst's middle run."""
    sizes, repeats = ([200], 1) if short else (SIZES, 5)
    rates = {
        share: load.paced(server, Mix(0, 0, 2000, _REPLY_SIZE, share), 1 if short else 3, 1).kept_alive
        for share in STEADY_SHARES
    }
    runs: dict[tuple[int, float], list[float]] = {(size, share): [] for share in STEADY_SHARES for size in sizes}
    for repeat in range(repeats):
        for size, share in random.Random(repeat).sample(list(runs), len(runs)):
            runs[size, share].append(_measure(server, size, rates[share]))
    return [Burst(size, share, rates[share], statistics.median(times)) for (size, share), times in runs.items()]


def _measure(server: Server, clients: int, steady_requests: float) -> float:
    each = steady_requests / _STEADY_CONNECTIONS
    # Opened over a second, so that their requests don't all fall at one instant.
    pace = ["-r", _STEADY_CONNECTIONS // 100, "--rate-period", "11ms", "--rps", f"{each:.3f}"]
    most_requests = _STEADY_CONNECTIONS * round(each * _LONGEST_SECONDS)
    steady = load.h2load(server, "ec", _REPLY_SIZE, "-c", _STEADY_CONNECTIONS, "-n", most_requests, *pace)
    with subprocess.Popen(steady, stdout=subprocess.DEVNULL) as generator:
        try:
            time.sleep(_WARM_UP_SECONDS)
            burst = load.h2load(server, "rsa", _REPLY_SIZE, "-c", clients, "-n", clients)
            report = subprocess.run(burst, capture_output=True, text=True, timeout=_LONGEST_SECONDS).stdout
            if generator.poll() is not None:
                raise RuntimeError("the steady load ended before the burst")
        finally:
            generator.kill()
    load.succeeded(report)
    found = re.search(r"finished in ([0-9.]+)(m?)s", report)
    assert found, report
    return float(found[1]) / (1000 if found[2] else 1)


def predict(folder: Path, rows: list[Row], bursts: list[Burst]) -> list[float | None]:
    """By a profile calibrated on the mixes, none of which has a burst. A pair's standby takes every client."""
    scoring.write_rows(folder / "all.csv", rows)
    profile = yaml.safe_load(scoring.run_sizer("calibrate", folder / "all.csv", "--vcpu", 1))
    profile["inputs"]["connections"] = {"demand": "count"}
    profile["roles"]["server"]["clients"] = {"connections": {"returns_as": ["rsa_handshakes", "requests"]}}
    (folder / "fitted.yaml").write_text(yaml.safe_dump(profile))
    services = {
        f"burst{number}": {
            "profile": "fitted.yaml",
            "inputs": {
                "connections": burst.clients,
                "requests": round(burst.steady_requests),
                "throughput": f"{round(burst.steady_requests * _REPLY_SIZE)} B/s",
            },
        }
        for number, burst in enumerate(bursts)
    }
    (folder / "bursts.yaml").write_text(json.dumps({"policy": {"ha": "active-standby"}, "services": services}))
    planned = json.loads(scoring.run_sizer("plan", folder / "bursts.yaml", "--format", "json"))["services"]
    return [service["roles"]["server"]["reconnect"]["seconds"] for service in planned.values()]
