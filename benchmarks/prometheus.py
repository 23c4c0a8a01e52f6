"""A real Prometheus on loopback, scraping or backfilled. The tests use it too."""

import json
import subprocess
import time
import urllib.request
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from benchmarks.validate.servers import HOST, free_ports, on_core, running


def backfill(folder: Path, samples: dict[str, Iterable[tuple[int, float]]]) -> None:
    """`samples` has each series' times and values, by its name and labels."""
    lines = (f"{series} {value} {time}\n" for series, pairs in samples.items() for time, value in pairs)
    with (folder / "samples.txt").open("w") as file:
        file.writelines(chain(lines, ["# EOF\n"]))
    # With blocks of the usual two hours, this takes many minutes.
    create = ["promtool", "tsdb", "create-blocks-from", "--max-block-duration=2400h", "openmetrics"]
    subprocess.run([*create, folder / "samples.txt", folder / "tsdb"], check=True, capture_output=True)


@contextmanager
def prometheus(folder: Path, jobs: dict[str, int] | None = None) -> Iterator[str]:
    """Gives its URL. It scrapes each job's port every second."""
    scrapes = [
        {"job_name": job, "static_configs": [{"targets": [f"{HOST}:{port}"]}]} for job, port in (jobs or {}).items()
    ]
    (folder / "prometheus.yml").write_text(json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": scrapes}))
    ports = free_ports("web")
    options = {
        "config.file": folder / "prometheus.yml",
        "storage.tsdb.path": folder / "tsdb",
        "storage.tsdb.retention.time": "10y",
        "web.listen-address": f"{HOST}:{ports['web']}",
        "log.level": "error",
    }
    with running(on_core(-1, "prometheus", *(f"--{name}={value}" for name, value in options.items())), ports):
        url = f"http://{HOST}:{ports['web']}"
        await_page(f"{url}/-/ready", seconds=60)
        yield url


def await_page(url: str, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError), urllib.request.urlopen(url, timeout=5):
            return
        time.sleep(0.2)
    raise RuntimeError(f"{url} didn't answer")
