"""A real Keycloak on one core, with its own file database, and a paced mix of its four kinds of load."""

import json
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from benchmarks.prometheus import await_page
from benchmarks.validate.day import PEAK_BUSY, Run, Subject
from benchmarks.validate.servers import HOST, Server, free_ports, on_core, running

_CLIENT = {"client_id": "app", "client_secret": "not-a-secret"}
_REALM = {
    "realm": "bench",
    "enabled": True,
    "clients": [
        {"clientId": "app", "secret": "not-a-secret", "serviceAccountsEnabled": True, "directAccessGrantsEnabled": True}
    ],
    "users": [
        {
            "username": "user", "enabled": True, "email": "user@example.com", "firstName": "Test", "lastName": "User",
            "credentials": [{"type": "password", "value": "not-a-secret"}],
        }
    ],
}  # fmt: skip
_EACH_VISIT = 5  # refreshes, and as many client grants, between a login and its logout
_WARM_UP_ROUNDS, _ROUND_SECONDS = 20, 20
_START_SECONDS = 400


def _visit(url: str) -> None:
    def post(endpoint: str, **form: str) -> bytes:
        with urllib.request.urlopen(f"{url}/{endpoint}", urllib.parse.urlencode(_CLIENT | form).encode(), 60) as reply:
            return reply.read()

    token = json.loads(post("token", grant_type="password", username="user", password="not-a-secret"))["refresh_token"]
    for _ in range(_EACH_VISIT):
        post("token", grant_type="refresh_token", refresh_token=token)
        post("token", grant_type="client_credentials")
    post("logout", refresh_token=token)


def _run(server: Server, rate: float, seconds: float) -> Run:
    url = f"http://{HOST}:{server.ports['http']}/realms/bench/protocol/openid-connect"
    count, started, cpu_before = max(1, round(rate * seconds)), time.monotonic(), server.cpu_seconds()
    with ThreadPoolExecutor(8) as pool:
        visits = []
        for number in range(count):
            visits.append(pool.submit(_visit, url))
            time.sleep(max(0, started + (number + 1) * seconds / count - time.monotonic()))
        for visit in visits:
            visit.result()
    elapsed = time.monotonic() - started
    return Run(count / elapsed, (server.cpu_seconds() - cpu_before) / elapsed)


@contextmanager
def keycloak_subject(home: Path) -> Iterator[Subject]:
    """`home` is an unpacked distribution, which is written to."""
    (home / "data" / "import").mkdir(parents=True, exist_ok=True)
    (home / "data" / "import" / "bench-realm.json").write_text(json.dumps(_REALM))
    ports = free_ports("http", "metrics")
    script = str(home / "bin" / "kc.sh")
    build = [script, "build", "--db=dev-file", "--metrics-enabled=true", "--event-metrics-user-enabled=true"]
    subprocess.run(build, check=True, capture_output=True)
    options = (
        f"--optimized --cache=local --import-realm --hostname-strict=false --http-enabled=true --http-host={HOST} "
        f"--http-port={ports['http']} --http-management-host={HOST} --http-management-port={ports['metrics']}"
    )
    with running(on_core(0, script, "start", *options.split()), {}) as started:
        await_page(f"http://{HOST}:{ports['http']}/realms/bench", _START_SECONDS)
        [jvm] = Path(f"/proc/{started.pid}/task/{started.pid}/children").read_text().split()
        server = Server(int(jvm), ports)
        print("keycloak: warming up its JVM", file=sys.stderr)
        rates = [0.5]
        for _ in range(_WARM_UP_ROUNDS):
            run = _run(server, rates[-1], _ROUND_SECONDS)
            rates.append(run.rate * min(2, 2 * PEAK_BUSY / run.busy_vcpu))
        # By the slowest of the last rounds, since the machine's speed drifts and the day must stay quiet.
        rate = min(rates[-_WARM_UP_ROUNDS // 3 :])

        def drive(share: float, seconds: float) -> Run:
            return _run(server, share * rate / 2, seconds)

        yield Subject("keycloak", "server", "logins", {"job": "keycloak"}, server, ports["metrics"], drive)
