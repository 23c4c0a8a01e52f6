"""`make backtest FOLDERS=...`: how well observed growth bounds the peaks that really came next.

Each CSV of a folder is one series: a time, and a value. docs/reference/measurements.md has the method.
"""

import argparse
import csv
import json
import math
import statistics
import tempfile
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import product
from pathlib import Path
from typing import NamedTuple

import sizer
from sizer.model.growth import Trend, Tuning

LENGTHS, MONTHS_AHEAD, DAYS_APART = (90, 365), (3, 12), 91
LEAST_COVERAGE = 0.8
HELD_GOAL, LOSS_GOAL = (0.85, 0.95), 0.75
TUNINGS = [Tuning(*values) for values in product((0, 2, 5, 10, 20), (2, 4, 6, 8, 10), (0.1, 0.2, 0.3, 0.4, 0.5, 0.6))]


class Trial(NamedTuple):
    """`real` and `planned` are the peak until `month`, as multiples of the history's."""

    series: str
    trend: Trend
    month: int
    real: float
    planned: float


def read_days(path: Path) -> dict[date, float]:
    days: dict[date, float] = {}
    for time, value in list(csv.reader(path.read_text().splitlines()))[1:]:
        if float(value) > 0:
            day = date.fromisoformat(time[:10])
            days[day] = max(float(value), days.get(day, 0))
    return days


def cuts(days: dict[date, float]) -> Iterator[tuple[dict[date, float], dict[int, float]]]:
    """A stretch of history, and the peak of each period after it. Stretches with many gaps are passed over."""

    def stretch(start: date, length: int) -> dict[date, float]:
        end = start + timedelta(length)
        inside = {day: value for day, value in days.items() if start <= day < end}
        return inside if end <= last and len(inside) > LEAST_COVERAGE * length else {}

    first, last = min(days), max(days)
    for length, offset in product(LENGTHS, range(0, (last - first).days, DAYS_APART)):
        start = first + timedelta(offset)
        futures = {month: stretch(start + timedelta(length), int(month * 365.25 / 12)) for month in MONTHS_AHEAD}
        if (history := stretch(start, length)) and any(futures.values()):
            yield history, {month: max(future.values()) for month, future in futures.items() if future}


def run_trials(path: Path) -> Iterator[Trial]:
    """Through `observe` and `plan`, with one input of a bundled profile standing in for any."""
    stretches = list(cuts(read_days(path)))
    if not stretches:
        return
    with tempfile.TemporaryDirectory() as scratch:
        for number, (history, _) in enumerate(stretches):
            rows = (f"{day},{value}\n" for day, value in sorted(history.items()))
            Path(scratch, f"{number}.csv").write_text("time,refreshes\n" + "".join(rows))
        services = {str(n): {"profile": "keycloak", "observe": {"csv": f"{n}.csv"}} for n in range(len(stretches))}
        file = Path(scratch, "backtest.yaml")
        file.write_text(json.dumps({"growth": {"rate": "observed", "years": 1}, "services": services}))
        sizer.observe(file)
        workload = sizer.load_workload(file)
    for month in MONTHS_AHEAD:
        for name, planned in sizer.plan(workload, at=month).services.items():
            history, peaks = stretches[int(name)]
            if month in peaks:
                trend, real = workload.services[name].history.trend, peaks[month] / max(history.values())
                yield Trial(str(path), trend, month, real=real, planned=planned.growth_factor)


def loss(real: float, planned: float) -> float:
    """A miss costs nine times what the same excess does."""
    miss = math.log(real / planned)
    return 0.9 * miss if miss > 0 else -0.1 * miss


def retuned(trials: list[Trial], tuning: Tuning) -> list[Trial]:
    return [trial._replace(planned=trial.trend.factor(trial.month, 0.9, tuning)) for trial in trials]


def best_tuning(trials: list[Trial]) -> Tuning:
    return min(TUNINGS, key=lambda tuning: sum(loss(one.real, one.planned) for one in retuned(trials, tuning)))


def leaving_each_out(trials: list[Trial]) -> Iterator[Trial]:
    """Each series, planned with the constants that suit all the others best."""
    for series in sorted({trial.series for trial in trials}):
        tuning = best_tuning([trial for trial in trials if trial.series != series])
        yield from retuned([trial for trial in trials if trial.series == series], tuning)


def report(what: str, trials: list[Trial]) -> None:
    held = statistics.fmean(trial.real <= trial.planned for trial in trials)
    ratio = sum(loss(trial.real, trial.planned) for trial in trials) / sum(loss(trial.real, 2) for trial in trials)
    excess = statistics.median(trial.planned / trial.real for trial in trials)
    verdict = "met" if HELD_GOAL[0] <= held <= HELD_GOAL[1] and ratio <= LOSS_GOAL else "MISSED"
    scores = f"{held:.1%} held, at {excess:.2f} x the real peak, with {ratio:.3f} x doubling's loss"
    print(f"{what:33} {len(trials):4} plans, {scores}: {verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    by_folder = {
        folder: [trial for path in sorted(folder.glob("*.csv")) for trial in run_trials(path)]
        for folder in parser.parse_args().folders
    }
    if empty := [str(folder) for folder, trials in by_folder.items() if not trials]:
        parser.error(f"there is no series of half a year or more in {', '.join(empty)}")
    every = [trial for trials in by_folder.values() for trial in trials]
    for folder, trials in by_folder.items():
        report(folder.name, trials)
    report("all", every)
    report("all, each left out of the tuning", list(leaving_each_out(every)))
    report("all, with their best constants", retuned(every, best := best_tuning(every)))
    print(f"those are {best}")
    for sure in (0.5, 0.99):
        held = statistics.fmean(trial.real <= trial.trend.factor(trial.month, sure) for trial in every)
        print(f"at {sure:.0%} confidence, {held:.1%} held")


if __name__ == "__main__":
    main()
