"""The profiles of Valkey and etcd, against the real servers and a real Prometheus."""

import base64
import statistics
import time
from pathlib import Path

import httpx
import pytest

import sizer
from benchmarks import valkey
from benchmarks.prometheus import await_page, prometheus
from benchmarks.validate.servers import HOST, free_ports, running
from tests.history.helpers import observing

pytestmark = pytest.mark.slow


def test_valkeys_memory_is_never_more_than_predicted():
    errors = [valkey.predicted(mix) / valkey.measured(mix) - 1 for mix in valkey.MIXES]
    assert min(errors) >= 0
    assert statistics.median(errors) <= 0.2


def observed(profile, port, send_twenty):
    """The inputs that `observe` finds, after 20 requests a second for 20 seconds."""
    with prometheus(Path().resolve(), {"store": port}) as url:
        started = time.time()
        for second in range(1, 21):
            send_twenty()
            time.sleep(max(0, started + second - time.time()))
        file = observing(profile, block="labels: {job: store}")
        sizer.observe(file, prometheus=url, until=str(int(time.time())), window="12s", step="6s")
    inputs = sizer.plan(sizer.load_workload(file)).services["app"].load.inputs
    return {name: one.amount for name, one in inputs.items()}


@pytest.fixture(autouse=True)
def on_the_real_clock(monkeypatch, in_an_empty_folder):
    monkeypatch.setattr("sizer.quantity.times.now", time.time)


def test_observing_valkey():
    ports = free_ports("metrics")
    with valkey.valkey() as port:
        valkey.command(port, "setrange", "large", 20_000_000, "x")
        options = [f"--redis.addr={HOST}:{port}", f"--web.listen-address={HOST}:{ports['metrics']}"]
        with running(["timeout", "120", "prometheus-redis-exporter", *options], ports):
            seen = observed("valkey", ports["metrics"], lambda: valkey.command(port, "-r", 20, "get", "absent"))
        assert seen["data"] == pytest.approx(valkey.used_memory(port), rel=0.05)
    assert 18 <= seen["operations"] <= 34  # each scrape adds a few of its own


def test_observing_etcd():
    ports = free_ports("client", "peer")
    url, peer = (f"http://{HOST}:{port}" for port in ports.values())
    options = [f"--listen-client-urls={url}", f"--advertise-client-urls={url}", f"--listen-peer-urls={peer}"]
    with running(["timeout", "120", "etcd", "--data-dir=store", *options], ports), httpx.Client(trust_env=False) as web:
        await_page(f"{url}/health", seconds=30)
        web.post(f"{url}/v3/kv/put", json={"key": "YQ==", "value": base64.b64encode(bytes(10**6)).decode()})
        seen = observed(
            "etcd", ports["client"], lambda: [web.post(f"{url}/v3/kv/range", json={"key": "Yg=="}) for _ in range(20)]
        )
        assert seen["data"] == pytest.approx(Path("store/member/snap/db").stat().st_size, rel=0.1)
    assert seen["requests"] == pytest.approx(20, abs=5)
