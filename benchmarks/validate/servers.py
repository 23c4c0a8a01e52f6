"""Real servers on loopback, each with one worker on a core of its own."""

import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

HOST = "127.0.0.1"
REPLY_SIZES = (100, 1_000, 10_000, 100_000, 1_000_000)
CIPHERS = "ECDHE-ECDSA-AES256-GCM-SHA384:ECDHE-RSA-AES256-GCM-SHA384"
# Unpinned, HAProxy 2.6 takes P-384 for the key exchange, which costs several times as much.
CURVE = "P-256"
MOST_CONNECTIONS = 6_000
PROGRAMS = ("nginx", "haproxy", "h2load", "openssl", "taskset", "prometheus")
_KEYS = {"ec": ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"], "rsa": ["rsa:2048"]}


class Server(NamedTuple):
    pid: int
    ports: dict[str, int]

    def cpu_seconds(self) -> float:
        """By the process's own CPU clock, which counts threads that have ended too."""
        return time.clock_gettime((~self.pid << 3) | 2)


def program(name: str) -> str | None:
    return shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


def on_core(which: int, name: str, *arguments: object) -> list[str]:
    """The server has the first core, and everything else the last."""
    core = sorted(os.sched_getaffinity(0))[which]
    return ["taskset", "-c", str(core), str(program(name)), *map(str, arguments)]


def prepare(folder: Path) -> None:
    for size in REPLY_SIZES:
        (folder / str(size)).write_bytes(os.urandom(size))
    for kind, key in _KEYS.items():
        pem = folder / f"{kind}.pem"
        request = ["req", "-x509", "-nodes", "-days", "1", "-subj", "/CN=localhost", "-newkey", *key]
        subprocess.run(["openssl", *request, "-keyout", f"{pem}.key", "-out", pem], check=True, capture_output=True)


def free_ports(*names: str) -> dict[str, int]:
    with ExitStack() as stack:
        return {name: stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for name in names}


@contextmanager
def running(command: list[str], ports: dict[str, int]) -> Iterator[Server]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, process_group=0) as process:
        try:
            for port in ports.values():
                _await(process, port)
            yield Server(process.pid, ports)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # its own group, since a script may have started the server


def _await(process: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + 10
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)) == 0:
                return
        time.sleep(0.05)
    raise RuntimeError(f"{process.args} didn't start")


def _nginx(folder: Path, name: str, core: int, servers: str) -> list[str]:
    temporary = " ".join(f"{each}_temp_path {folder};" for each in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / f"{name}.conf").write_text(f"""
        daemon off; master_process off; pid {folder}/{name}.pid; error_log stderr;
        events {{ worker_connections {MOST_CONNECTIONS}; }}
        http {{
          access_log off; root {folder}; sendfile on; keepalive_requests 100000000; {temporary}
          ssl_protocols TLSv1.2; ssl_ciphers {CIPHERS}; ssl_ecdh_curve {CURVE};
          ssl_session_cache off; ssl_session_tickets off;
          {servers}
        }}""")
    return on_core(core, "nginx", "-e", "stderr", "-p", folder, "-c", folder / f"{name}.conf")


@contextmanager
def nginx(folder: Path) -> Iterator[Server]:
    ports = free_ports(*_KEYS)
    servers = "".join(
        f"server {{ listen {HOST}:{port} ssl; ssl_certificate {kind}.pem; ssl_certificate_key {kind}.pem.key; }}"
        for kind, port in ports.items()
    )
    with running(_nginx(folder, "web", 0, servers), ports) as server:
        yield server


@contextmanager
def haproxy(folder: Path) -> Iterator[Server]:
    """It ends TLS in front of a plain nginx, whose CPU isn't counted."""
    ports = free_ports("origin", "metrics", *_KEYS)
    origin = ports.pop("origin")
    binds = "\n".join(
        f"  bind {HOST}:{port} ssl crt {folder}/{kind}.pem" for kind, port in ports.items() if kind in _KEYS
    )
    (folder / "haproxy.cfg").write_text(
        f"global\n  nbthread 1\n  maxconn {MOST_CONNECTIONS}\n  tune.ssl.cachesize 0\n"
        f"  ssl-default-bind-ciphers {CIPHERS}\n  ssl-default-bind-curves {CURVE}\n"
        "  ssl-default-bind-options ssl-min-ver TLSv1.2 ssl-max-ver TLSv1.2 no-tls-tickets\n"
        "defaults\n  mode http\n  timeout connect 5s\n  timeout client 30s\n  timeout server 30s\n"
        f"frontend metrics\n  bind {HOST}:{ports['metrics']}\n  http-request use-service prometheus-exporter\n"
        "listen web\n  http-reuse always\n"
        f"{binds}\n  server origin {HOST}:{origin}\n"
    )
    with (
        running(_nginx(folder, "origin", -1, f"server {{ listen {HOST}:{origin}; }}"), {"origin": origin}),
        running(on_core(0, "haproxy", "-db", "-f", folder / "haproxy.cfg"), ports) as server,
    ):
        yield server


SERVERS = {"nginx": nginx, "haproxy": haproxy}
