"""A fit as a profile that a person can read, and as a short report."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import ROUND_CEILING, ROUND_HALF_EVEN, Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from sizer import limits
from sizer.calibrate.calibration import Fit
from sizer.calibrate.load_test import FULL_NODE, KINDS, TestedLoad
from sizer.codes import EXTRAPOLATED, POOR_FIT, UNMEASURED_COST
from sizer.errors import BadValue, bad_input
from sizer.model.figures import Basis, Grade
from sizer.model.profile import Accuracy
from sizer.quantity import display, parse
from sizer.quantity.units import GIB, MIB, PLAIN, Number
from sizer.reading import files
from sizer.reading.validation import read_label

Data = dict[str, Any]

_UNFOLLOWED = "CPU didn't follow the load; test at both lighter and heavier loads"


class About(NamedTuple):
    """What the user says of the measurements, beside the file."""

    name: str
    file: str
    memory: Number | None
    tested_on: str | None
    year: int | None

    @classmethod
    def given(
        cls, path: str, *, name: str | None, memory: str | None, tested_on: str | None, year: int | None
    ) -> "About":
        file = Path(files.display_name(path)).name
        with _blaming("--name"):
            label = read_label(name or re.sub(r"[\W_]+", "-", Path(file).stem).strip("-"))
        with _blaming("--memory"):
            size = parse.memory(memory) if memory else None
        return cls(name=label, file=file, memory=size, tested_on=tested_on and display.printable(tested_on), year=year)


@contextmanager
def _blaming(option: str) -> Iterator[None]:
    try:
        yield
    except BadValue as error:
        raise bad_input(option, error) from None


def _number(value: float, rounding: str = ROUND_HALF_EVEN) -> str:
    return display.typed(value, 5, rounding)


def _amount(value: float, demand: TestedLoad, rounding: str = ROUND_HALF_EVEN) -> str:
    return f"{_number(value, rounding)}{'' if demand.unit.startswith('/') else ' '}{demand.unit}".strip()


def _sizes(fit: Fit) -> list[int]:
    """The nodes that were measured; if the file doesn't say, the least that its busiest row fits."""
    least = max(1, math.ceil(float(fit.measurements.busy.max()) / FULL_NODE))
    return fit.measurements.node_sizes[-limits.PROFILE_PARTS :] or [least]


class _Names:
    """Names for figures and formulas, none of which is a column's."""

    def __init__(self, demands: list[TestedLoad]) -> None:
        self.taken = {demand.name for demand in demands}
        self.figures: Data = {}
        self.lets: Data = {}

    def _free(self, name: str) -> str:
        while name in self.taken:
            name += "_"
        self.taken.add(name)
        return name

    def let(self, name: str, formula: str) -> str:
        self.lets[name := self._free(name)] = formula
        return name

    def figure(self, name: str, doc: str, value: str, *, per: Basis, grade: Grade = "measured") -> str:
        name = self._free(name)
        self.figures[name] = {"doc" if grade == "measured" else "note": doc, "value": value, "per": per, "grade": grade}
        return name


def profile_text(fit: Fit, about: About) -> str:
    demands = fit.measurements.demands
    names = _Names(demands)
    cpu, warnings = _cpu_rule(fit, names)
    if not fit.follows_load:
        warnings.append({"code": POOR_FIT, "message": f"this profile fits its measurements poorly: {_UNFOLLOWED}"})
    role = {
        "shapes": {"vcpu": _sizes(fit), "memory_step": "256 MiB"},
        "limits": {"min_vcpu": 0},  # the costs are per vCPU, so another size of node only warns
        "rules": {"cpu": cpu, "memory": _memory_rule(fit, about, names)},
        "warnings": warnings,
    }
    if not fit.measurements.node_sizes:
        message = (
            f"the measured node's size wasn't given, so it is taken as {_sizes(fit)[0]} vCPU, from its busiest row"
        )
        role["notes"] = [{"code": "assumed", "message": message}]
    source = {"title": f"Measurements in {about.file}", "year": about.year, "tested_on": about.tested_on}
    profile = {
        "format_version": 1,
        "name": about.name,
        "doc": "Fitted by `sizer calibrate`. Each kind of demand costs a share of a vCPU, and the costs add.",
        "sources": {"measurements": {key: value for key, value in source.items() if value}},
        "accuracy": {
            "median_error": f"{fit.median_error:.1%}",
            "worst_error": f"{min(fit.worst_error, 1e12):.1%}",
            "method": fit.method,
            "wild_rows": f"{fit.wild_share:.1%}",
        },
        "inputs": {
            demand.name: {
                "demand": _kind(demand),
                "doc": demand.heading,
                "example": _amount(demand.values.max(), demand),
            }
            for demand in demands
        },
        "figures": names.figures,
        "let": names.lets,
        "roles": {"server": role},
        "examples": [_example(fit)],
    }
    return yaml.safe_dump(profile, sort_keys=False, allow_unicode=True, width=100)


def _kind(demand: TestedLoad) -> str:
    # A monitor's mean of open connections isn't whole.
    return "number" if demand.dimension == PLAIN else KINDS[demand.dimension]


def _cpu_rule(fit: Fit, names: _Names) -> tuple[Data, list[Data]]:
    terms, warnings = [], []
    for demand, cost in zip(fit.measurements.demands, fit.cpu.per_unit, strict=True):
        name = demand.name
        if cost:
            capacity = names.figure(
                f"{name}_per_vcpu", "What keeps one vCPU busy", _amount(1 / cost, demand), per="vcpu"
            )
            terms.append(f"{name} / {capacity}")
        else:
            message = f"the measurements showed no cost for {name}, so it is counted as free"
            warnings.append({"code": UNMEASURED_COST, "when": f"{name} > 0", "message": message})
        peak = _amount(demand.values.max(), demand, ROUND_CEILING)
        most = names.figure(f"most_{name}", "The most that was measured", peak, per="node")
        warnings.append(_extrapolated(f"{name} / fleet.survivors", most, f"of {name}"))
    rule = {"load": names.let("busy_nodes", " + ".join(terms))}
    amounts = fit.cpu.per_unit @ [demand.values for demand in fit.measurements.demands]
    peak = _number(float(amounts.max()) * 1.0001, ROUND_CEILING)
    most = names.figure("most_work", "The vCPU of work in the heaviest mix that was measured", peak, per="node")
    warnings.append(_extrapolated(f"{rule['load']} * node.vcpu / fleet.survivors", most, "vCPU of work"))
    if fit.cpu.fixed:
        idle = names.figure("idle_vcpu", "What a node uses with no load", _number(fit.cpu.fixed), per="node")
        rule["idle"] = f"{idle} / node.vcpu"
    return rule, warnings


def _extrapolated(on_each: str, most: str, what: str) -> Data:
    message = f"after a failure, each node takes {{{on_each}}} {what}, and the most measured was {{{most}}}"
    return {"code": EXTRAPOLATED, "when": f"{on_each} > {most}", "message": message}


def _memory_rule(fit: Fit, about: About, names: _Names) -> Data:
    if fit.memory is None:
        note = "given when calibrating" if about.memory else "memory wasn't measured"
        size = display.memory(about.memory or GIB).replace(",", "")
        return {"each_node": names.figure("node_memory", note, size, per="node", grade="assumed")}
    least = f"{math.ceil(round(max(fit.memory.fixed, float(about.memory or 0)) / MIB, 3))} MiB"
    rule = {
        "each_node": names.figure("node_memory", "With no load, plus the fit's largest shortfall", least, per="node")
    }
    terms = []
    for demand, cost in zip(fit.measurements.demands, fit.memory.per_unit, strict=True):
        if cost:
            per_gib = names.figure(
                f"{demand.name}_per_gib", "What fills 1 GiB", _amount(GIB / cost, demand), per="item"
            )
            terms.append(f"{demand.name} / {per_gib}")
    return rule | {"shared": f"({' + '.join(terms)}) * 1 GiB"} if terms else rule


def _example(fit: Fit) -> Data:
    costs = zip(fit.measurements.demands, fit.cpu.per_unit, strict=True)
    demand, cost = next((demand, cost) for demand, cost in costs if cost)
    return {
        "name": f"ten times one vCPU's capacity for {demand.name} needs 10 vCPU",
        "inputs": {demand.name: _amount(float(Decimal(_number(1 / cost)) * 10), demand)},
        "expect": {"server": {"required.vcpu": 10}},
    }


def report(fit: Fit, about: About) -> list[str]:
    demands = fit.measurements.demands
    width = max(len(demand.name) for demand in demands)
    lines = [f"{about.name}: capacity per vCPU"]
    for demand, cost in zip(demands, fit.cpu.per_unit, strict=True):
        capacity = _amount(1 / cost, demand) if cost else "warning: no cost was found; test it by itself"
        lines.append(f"  {demand.name:{width}}  {capacity}")
    idle = (
        f"{fit.cpu.fixed:.3f} vCPU a node" if fit.has_idle_term else "not fitted; that takes some lightly loaded rows"
    )
    lines += [f"idle cost: {idle}", f"error: median {fit.median_error:.1%}, worst {fit.worst_error:.1%} ({fit.method})"]
    if not fit.measurements.node_sizes:
        lines.append(f"assumed: nodes of {_sizes(fit)[0]} vCPU; pass --vcpu for the size that was measured")
    if fit.memory is None and not about.memory:
        lines.append("assumed: 1 GiB a node; pass --memory, or add a column `memory (MiB)`")
    accuracy = Accuracy(_share(fit.median_error), _share(fit.worst_error), fit.method, _share(fit.wild_share))
    if fault := accuracy.fault if fit.follows_load else _UNFOLLOWED:
        lines.append(f"warning: every plan will warn poor-fit, since {fault}")
    return lines + fit.measurements.notes


def _share(value: float) -> Number:
    """Return a share, rounded as the profile has it."""
    return Fraction(f"{value:.3f}")
