"""The load that a service was sized for, and where each input came from."""

from typing import cast

from sizer.engine.cases import Case, Cases
from sizer.engine.duty import Duty
from sizer.formula.scope import Value
from sizer.model.inputs import Input
from sizer.model.terms import Fitted, Fixed, Keyed, Range, Term
from sizer.model.workload import Service
from sizer.quantity import display
from sizer.quantity.units import Number
from sizer.results.plan import InputUsed, Load, Origin

_ROUGH_DIGITS = 4


class SizedLoad:
    """Gathers the cases that decided each role. Of their moments and draws, the largest demand is shown."""

    def __init__(self, cases: Cases, service: Service) -> None:
        self.service = service
        self.scenarios = cases.scenarios
        self._cases: dict[str | None, list[Case]] = {}

    def add(self, deciding: Duty) -> None:
        for role_case in deciding.role_cases:
            self._cases.setdefault(role_case.case.name, []).append(role_case.case)

    def result(self) -> Load:
        by_scenario = {name: self._inputs(cases) for name, cases in self._cases.items()}
        leading = by_scenario.pop(None, None) or by_scenario.pop(self.scenarios[0].name, {})
        changed = {
            str(scenario): {name: used for name, used in inputs.items() if used != leading.get(name)}
            for scenario, inputs in by_scenario.items()
        }
        return Load(
            inputs=leading,
            scenarios={name: inputs for name, inputs in changed.items() if inputs},
            left_out=self._left_out(),
        )

    def _inputs(self, cases: list[Case]) -> dict[str, InputUsed]:
        used = {}
        for name, input in self.service.profile.inputs.items():
            if name in cases[0].today.inputs:
                heaviest = max(cases, key=lambda case: _total(case.inputs[name])) if input.is_demand else cases[0]
                used[name] = _used(input, heaviest)
        return used

    def _left_out(self) -> list[str]:
        given = {name for scenario in self.scenarios for name in scenario.conditions[self.service.name].inputs}
        return [input.name for input in self.service.profile.main_demands if input.name not in given]


def _total(demand: Value) -> Number:
    return sum(demand.values()) if isinstance(demand, dict) else cast(Number, demand)


def _used(input: Input, case: Case) -> InputUsed:
    today, term = case.today, case.today.terms.get(input.name)
    # A proposal's own setting may stand in the case; a note says so.
    value = case.inputs[input.name] if input.is_demand else today.inputs[input.name]
    is_observed = bool(today.moments) and input.name in today.moments[0].inputs
    shown_today = input.show(today.inputs[input.name], _ROUGH_DIGITS if term and term.ranges else 6)
    return InputUsed(
        value=shown_today if value == today.inputs[input.name] else input.show(value, _ROUGH_DIGITS),
        amount=display.json_number(value, 6) if isinstance(value, Number) and not isinstance(value, bool) else None,
        today=shown_today,
        origin="observed" if is_observed else _origin(term),
        written=term.written if term else None,
    )


def _origin(term: Term | None) -> Origin:
    if term is None or isinstance(term, Fixed):
        return "typed"
    if isinstance(term, Keyed):
        origins = {_origin(part) for part in term.parts.values()}
        return "formula" if "formula" in origins else "range" if "range" in origins else "typed"
    return "range" if isinstance(term, Fitted) and isinstance(term.source, Range) else "formula"
