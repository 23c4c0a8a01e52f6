"""Mixes of load, paced with h2load, and what a server spends on them."""

import re
import subprocess
import time
from contextlib import ExitStack
from typing import NamedTuple

from benchmarks.validate.servers import CIPHERS, CURVE, HOST, Server, on_core

_CONNECTIONS = 8
_GRACE_SECONDS = 30


class Mix(NamedTuple):
    """Handshakes each fetch one reply; `kept_alive` requests share a few connections. All are per second."""

    ec: float
    rsa: float
    kept_alive: float
    reply_size: int
    target: float

    def times(self, factor: float) -> "Mix":
        return self._replace(ec=self.ec * factor, rsa=self.rsa * factor, kept_alive=self.kept_alive * factor)


class Row(NamedTuple):
    ec_handshakes: float
    rsa_handshakes: float
    requests: float
    gigabits: float
    busy_vcpu: float


# Only the ratios within a mix matter: `paced` scales each to its target.
MIXES = [
    Mix(40, 0, 0, 100, 0.20), Mix(40, 0, 0, 10_000, 0.60),
    Mix(0, 40, 0, 100, 0.85), Mix(0, 40, 0, 100_000, 0.30),
    Mix(0, 0, 4000, 100, 0.45), Mix(0, 0, 4000, 1_000, 0.75),
    Mix(0, 0, 100, 1_000_000, 0.65), Mix(0, 0, 800, 100_000, 0.15),
    Mix(0, 0, 3000, 10_000, 0.25), Mix(0, 0, 100, 1_000_000, 0.40),
    Mix(20, 20, 0, 1_000, 0.50), Mix(10, 30, 0, 10_000, 0.90),
    Mix(20, 0, 2000, 1_000, 0.70), Mix(20, 0, 2000, 100, 0.35),
    Mix(0, 20, 1500, 10_000, 0.40), Mix(0, 20, 2000, 1_000, 0.55),
    Mix(20, 0, 400, 100_000, 0.55), Mix(20, 0, 50, 1_000_000, 0.70),
    Mix(0, 20, 50, 1_000_000, 0.90), Mix(0, 20, 400, 100_000, 0.80),
    Mix(10, 10, 1000, 100, 0.15), Mix(10, 10, 1000, 10_000, 0.45),
    Mix(5, 25, 200, 100_000, 0.35), Mix(25, 5, 500, 1_000, 0.25),
    Mix(5, 5, 3000, 10_000, 0.80), Mix(15, 15, 10, 1_000_000, 0.50),
]  # fmt: skip


def _commands(server: Server, mix: Mix, seconds: float) -> list[tuple[str, int, list[str]]]:
    """Each generator's certificate, connections and command. Every one sends a fixed number of requests."""
    plans: list[tuple[str, int, list[object]]] = []
    for kind, rate in (("ec", mix.ec), ("rsa", mix.rsa)):
        if rate:
            batch = max(1, round(rate / 100))
            period = max(1, round(1000 * batch / rate))
            count = batch * max(1, round(1000 * seconds / period))
            plans.append((kind, count, ["-n", count, "-r", batch, "--rate-period", f"{period}ms"]))
    if mix.kept_alive:
        each = mix.kept_alive / _CONNECTIONS
        plans.append(("ec", _CONNECTIONS, ["-n", _CONNECTIONS * max(1, round(each * seconds)), "--rps", f"{each:.3f}"]))
    return [(kind, count, h2load(server, kind, mix.reply_size, "-c", count, *pace)) for kind, count, pace in plans]


def h2load(server: Server, certificate: str, reply_size: int, *options: object) -> list[str]:
    url = f"https://{HOST}:{server.ports[certificate]}/{reply_size}"
    return on_core(-1, "h2load", "--h1", "--ciphers", CIPHERS, "--groups", CURVE, *options, url)


def measure(server: Server, mix: Mix, seconds: float) -> Row:
    commands = _commands(server, mix, seconds)
    with ExitStack() as stack:
        started, cpu_before = time.monotonic(), server.cpu_seconds()
        generators = []
        for _, _, command in commands:
            generators.append(stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True)))
            stack.callback(generators[-1].kill)
        reports = [each.communicate(timeout=seconds + _GRACE_SECONDS)[0] for each in generators]
        cpu, elapsed = server.cpu_seconds() - cpu_before, time.monotonic() - started
    requests = sum(map(succeeded, reports))
    ec, rsa = (sum(count for kind, count, _ in commands if kind == wanted) for wanted in ("ec", "rsa"))
    return Row(*(each / elapsed for each in (ec, rsa, requests, requests * mix.reply_size * 8 / 1e9, cpu)))


def succeeded(report: str) -> int:
    found = re.search(r"requests: (\d+) total, .* (\d+) succeeded", report)
    if not found or found[1] != found[2]:
        raise RuntimeError(f"some requests failed:\n{report[-800:]}")
    return int(found[2])


def paced(server: Server, mix: Mix, trials: int, seconds: float) -> Mix:
    """The mix, scaled until the server is about as busy as its target. A generator may give out first."""
    for _ in range(trials):
        row = measure(server, mix, seconds)
        achieved = row.requests / (mix.ec + mix.rsa + mix.kept_alive)
        mix = mix.times(min(8, min(1, achieved) * mix.target / row.busy_vcpu))
    return mix
