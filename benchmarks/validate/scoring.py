"""Predicting mixes that a profile wasn't fitted to, through the `sizer` command itself."""

import json
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.validate.load import Row

HEADER = "ec_handshakes (/s),rsa_handshakes (/s),requests (/s),throughput (Gb/s),busy_vcpu"


def write_rows(path: Path, rows: list[Row]) -> None:
    path.write_text("\n".join([HEADER, *(",".join(f"{cell:.6f}" for cell in row) for row in rows)]) + "\n")


def run_sizer(*arguments: object) -> str:
    done = subprocess.run([sys.executable, "-m", "sizer", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


def _inputs(profile: str, row: Row) -> dict[str, str]:
    requests, throughput = f"{row.requests:.4f}", f"{row.gigabits:.6f} Gb/s"
    tps = f"{row.ec_handshakes + row.rsa_handshakes:.4f}"
    if profile == "nginx":
        return {"tps": tps, "requests": requests, "reply_size": f"{row.gigabits * 1e9 / 8 / row.requests:.0f} B"}
    if profile == "haproxy":
        return {"tps": tps, "requests": requests, "throughput": throughput}
    handshakes = {"ec_handshakes": f"{row.ec_handshakes:.4f}", "rsa_handshakes": f"{row.rsa_handshakes:.4f}"}
    return handshakes | {"requests": requests, "throughput": throughput}


def predict(folder: Path, profile: str, rows: list[Row]) -> list[float]:
    """The busy vCPU of one node of one vCPU under each row's load."""
    pin = {"proxy" if profile == "haproxy" else "server": {"vcpu": 1}}
    services = {
        f"mix{i}": {"profile": profile, "inputs": _inputs(profile, row), "pin": pin} for i, row in enumerate(rows)
    }
    (folder / "mixes.yaml").write_text(json.dumps({"policy": {"survive": "none"}, "services": services}))
    predicted = []
    for service in json.loads(run_sizer("plan", folder / "mixes.yaml", "--format", "json"))["services"].values():
        [role] = service["roles"].values()
        cpu = role["constraints"].get("cpu", {"utilization": 0, "busy_nodes": 0})
        # Utilization has one node's idle cost and its share of the work; the other shares are added back.
        predicted.append(cpu["utilization"] + cpu["busy_nodes"] * (1 - 1 / role["nodes"]))
    return predicted


def errors(folder: Path, server: str, rows: list[Row]) -> dict[str, list[float]]:
    """Each half of the mixes is predicted from the other half alone."""
    calibrated, mean = [0.0] * len(rows), [0.0] * len(rows)
    for half in (0, 1):
        seen, unseen = rows[1 - half :: 2], rows[half::2]
        write_rows(folder / "seen.csv", seen)
        run_sizer("calibrate", folder / "seen.csv", "--vcpu", 1, "-o", folder / "fitted.yaml")
        calibrated[half::2] = predict(folder, "fitted.yaml", unseen)
        mean[half::2] = [statistics.fmean(row.busy_vcpu for row in seen)] * len(unseen)
    predictions = {"calibrated": calibrated, "vendor's profile": predict(folder, server, rows), "the mean": mean}
    return {
        name: [(guess - row.busy_vcpu) / row.busy_vcpu for guess, row in zip(guesses, rows, strict=True)]
        for name, guesses in predictions.items()
    }
