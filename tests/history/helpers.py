"""Histories to observe: as a CSV, or from a mock of Prometheus on loopback."""

import json
import ssl
import threading
from contextlib import contextmanager
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import sizer
from tests.helpers import workload, write

START = datetime(2026, 1, 5)
UNTIL = "2026-04-01T00:00:00Z"
END = 1_775_001_600


def export(header, row, count, hours=1, file="h.csv"):
    """`row` gives the cells of each step, or None to leave it out."""
    cells = ((START + timedelta(hours=hours * step), row(step)) for step in range(count))
    lines = [
        f"{time},{','.join(map(str, found)) if isinstance(found, tuple) else found}"
        for time, found in cells
        if found is not None
    ]
    return write(file, "\n".join([f"time,{header}", *lines]) + "\n")


def observing(profile="keycloak", inputs="", *lines, block="csv: h.csv", **options):
    return workload(profile, inputs, f"observe: {{{block}}}", *lines, **options)


def observed(*arguments, **options):
    return sizer.observe(observing(*arguments, **options)).services["app"]


def planned(overrides=None, **options):
    return sizer.plan(sizer.load_workload("w.yaml", overrides=overrides), **options).services["app"]


def only_role(service):
    [role] = service.roles.values()
    return role


def said(remarks):
    return " | ".join(remark.message for remark in remarks)


def matrix(request, *series, **more):
    """An answer with a series for each function of the time. One that gives None has no value then."""
    times = range(int(request["start"]), int(request["end"]) + 1, int(request["step"]))
    values = ([[time, str(value)] for time in times if (value := at(time)) is not None] for at in series)
    result = [{"metric": {}, "values": pairs} for pairs in values if pairs]
    return 200, {}, json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}} | more)


@contextmanager
def mock(answer, certificate=None):
    """`answer` takes a request's form, with its `headers` and `path`, and gives a status, headers and a body."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode() or self.path.partition("?")[2]
            requests.append(
                dict(parse_qsl(sent)) | {"headers": self.headers, "path": self.path, "method": self.command}
            )
            status, headers, body = answer(requests[-1])
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for part in [body] if isinstance(body, str) else body:
                self.wfile.write(part.encode())

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # sizer hangs up on some replies
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
