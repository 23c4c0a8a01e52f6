"""`make validate`: measure real servers, calibrate on half of the mixes, and predict the rest."""

import argparse
import math
import random
import resource
import signal
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.validate import bursts, day, keycloak, load, scoring, servers
from benchmarks.validate.load import MIXES, Row

MEDIAN_GOAL, WORST_GOAL = 0.05, 0.15
TIME_LIMIT_SECONDS = 40 * 60


def measure_all(name: str, folder: Path, short: bool) -> tuple[list[Row], float]:
    """Each mix's middle run, and how far runs of one mix typically differ."""
    trials, repeats, seconds = (1, 1, 0.3) if short else (3, 5, 2.0)
    runs: list[list[Row]] = [[] for _ in MIXES]
    with servers.SERVERS[name](folder) as server:
        print(f"{name}: pacing {len(MIXES)} mixes", file=sys.stderr)
        mixes = [load.paced(server, mix, trials, min(seconds, 1)) for mix in MIXES]
        for repeat in range(repeats):
            # Interleaved, so that a slow spell of the machine doesn't fall on one mix's every run.
            order = random.Random(repeat).sample(range(len(mixes)), len(mixes))
            print(f"{name}: round {repeat + 1} of {repeats} ", end="", file=sys.stderr)
            for index in order:
                runs[index].append(load.measure(server, mixes[index], seconds))
                print(".", end="", file=sys.stderr, flush=True)
            print(file=sys.stderr)
    middles = [sorted(each, key=_cost)[len(each) // 2] for each in runs]
    spread = [abs(_cost(run) / _cost(middle) - 1) for each, middle in zip(runs, middles, strict=True) for run in each]
    return middles, statistics.fmean(spread)


def _cost(row: Row) -> float:
    return row.busy_vcpu / row.requests


def report(name: str, rows: list[Row], noise: float, errors: dict[str, list[float]], judged: bool) -> None:
    busy = [row.busy_vcpu for row in rows]
    print(f"\n{name}: {len(rows)} mixes, {min(busy):.0%} to {max(busy):.0%} busy; a run is {noise:.1%} off its middle")
    print("     EC/s   RSA/s  requests/s     reply   busy   error")
    for mix, row, error in zip(MIXES, rows, errors["calibrated"], strict=True):
        rates = f"{row.ec_handshakes:9.0f}{row.rsa_handshakes:8.0f}{row.requests:12.0f}"
        print(f"{rates}{mix.reply_size:10,}{row.busy_vcpu:7.0%}{error:+8.1%}")
    for predictor, signed in errors.items():
        median, worst = statistics.median(map(abs, signed)), max(map(abs, signed))
        verdicts = ["met" if met else "MISSED" for met in (median <= MEDIAN_GOAL, worst <= WORST_GOAL)]
        goals = f"  (goals {', '.join(verdicts)})" if judged and predictor == "calibrated" else ""
        print(f"{name}, {predictor}: median {median:.1%}, worst {worst:.1%}{goals}")


def report_bursts(folder: Path, rows: list[Row], short: bool) -> None:
    print("haproxy: bursts", file=sys.stderr)
    with servers.haproxy(folder) as server:
        measured = bursts.measure_all(server, short)
    print("\n  clients  steady  requests/s  measured  predicted   error")
    errors = []
    for burst, seconds in zip(measured, bursts.predict(folder, rows, measured), strict=True):
        predicted = math.inf if seconds is None else seconds
        errors.append(predicted / burst.seconds - 1)
        given = f"{burst.clients:9,}{burst.steady_share:8.0%}{burst.steady_requests:12,.0f}"
        print(f"{given}{burst.seconds:8.2f} s{predicted:9.1f} s{errors[-1]:+8.1%}")
    goal = "" if short else f"  (the goal, that none is too short, is {'met' if min(errors) >= 0 else 'MISSED'})"
    print(f"haproxy, bursts: median {statistics.median(errors):+.1%}, shortest {min(errors):+.1%}{goal}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="prove the harness; the errors mean nothing")
    parser.add_argument("--server", choices=list(servers.SERVERS), action="append")
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep each server's measurements as CSV")
    parser.add_argument("--day", action="store_true", help="only observe a day of HAProxy")
    parser.add_argument("--keycloak", type=Path, metavar="DIR", help="only observe a day of this unpacked Keycloak")
    arguments = parser.parse_args()
    if missing := [each for each in servers.PROGRAMS if not servers.program(each)]:
        packages = "nginx-light haproxy nghttp2-client openssl prometheus"
        sys.exit(f"missing {', '.join(missing)}; on Debian: apt-get install {packages}")
    # Leaving by an exception is what stops the servers.
    for each in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGALRM):
        signal.signal(each, lambda number, _: sys.exit(f"stopped by {signal.Signals(number).name}"))
    # A burst's clients each take a descriptor, in the generator and in the server.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    signal.alarm(TIME_LIMIT_SECONDS)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        servers.prepare(folder)
        if arguments.keycloak:
            with keycloak.keycloak_subject(arguments.keycloak.resolve()) as subject:
                day.close_the_loop(subject, folder, hour=12, short=arguments.short)
            return
        for name in [] if arguments.day else arguments.server or servers.SERVERS:
            rows, noise = measure_all(name, folder, arguments.short)
            if arguments.save:
                scoring.write_rows(arguments.save / f"{name}.csv", rows)
            report(name, rows, noise, scoring.errors(folder, name, rows), not arguments.short)
            if name == "haproxy":
                report_bursts(folder, rows, arguments.short)
        if "haproxy" in (arguments.server or servers.SERVERS):
            with servers.haproxy(folder) as server:
                hour = 3 if arguments.short else 6
                for name, mix in list(day.HAPROXY_MIXES.items())[: 1 if arguments.short else None]:
                    print(f"\nhaproxy, with {name}")
                    day.close_the_loop(day.haproxy_subject(server, mix), folder, hour=hour, short=arguments.short)


if __name__ == "__main__":
    main()
