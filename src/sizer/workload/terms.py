"""Reading a workload's `let`, and the inputs that are formulas or ranges."""

import keyword
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import cast

from sizer.errors import BadValue, quoted, unknown
from sizer.formula.parser import Formula, is_zero
from sizer.formula.scope import Definition, Words
from sizer.model.growth import Growth
from sizer.model.inputs import Input
from sizer.model.profile import Profile
from sizer.model.terms import Clamped, Computed, Fixed, Keyed, Range, Term
from sizer.profile.name_table import NameTable, Reported, read_value
from sizer.quantity import display, parse
from sizer.quantity.ranges import Distribution, Interval, ends_of, is_range, read_amount_or_range
from sizer.quantity.units import PLAIN, RATE
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems, text_of

_FIRST_NAME = re.compile(r"""service\(\s*['"](.*?)['"]|(?<![\w.])(\w+)""")


def is_derived(input: Input, value: object) -> bool:
    """Whether an input's value has a formula, a range or `rest`."""
    if isinstance(value, dict):
        texts = (text for text in value.values() if isinstance(text, str))
        return bool(input.keys) and any(_is_formula(text) or is_range(text) or _is_rest(text) for text in texts)
    if not isinstance(value, str) or input.keys or value in input.spellings:
        return False
    return _is_formula(value) or (input.kind in parse.KINDS and is_range(value))


def _is_formula(text: str) -> bool:
    return text.lstrip().startswith("=")


def _is_rest(text: object) -> bool:
    return isinstance(text, str) and text.strip().lower() == "rest"


def dependents(root: Node, services: Collection[str]) -> set[str]:
    """These services, and each let or service whose formulas follow from them."""
    named = [(name, _names_in(node)) for name, node in root.at("let").entries()]
    named += [(name, _names_in(node.at("inputs"))) for name, node in root.at("services").entries()]
    found = set(services)
    while more := {name for name, others in named if others & found} - found:
        found |= more
    return found


def _names_in(node: Node) -> set[str]:
    if isinstance(node.value, str) and _is_formula(node.value):
        return {in_quotes or bare for in_quotes, bare in _FIRST_NAME.findall(node.value)}
    return {name for _, entry in node.entries() for name in _names_in(entry)}


class TermReader(NameTable):
    """One document's names: each let, and `SERVICE.INPUT`. A service's profile or growth is None where it is faulty."""

    STOPS_AT_ZERO = False  # or 0 ÷ 0 would be no load at all
    problems: Problems

    def __init__(
        self,
        root: Node,
        problems: Problems,
        *,
        profile_of: Callable[[str], Profile | None],
        growth_of: Callable[[str], Growth | None],
    ) -> None:
        super().__init__((), problems)
        self.services = root.at("services")
        self.profile_of = profile_of
        self.growth_of = growth_of
        self.lets = dict(problems.mapping(root.at("let"), "let"))
        for name, node in self.lets.items():
            if not name.isidentifier() or keyword.iskeyword(name) or name in ("true", "false"):
                problems.add(node.key_place, f"a formula couldn't name {name!r}", "use letters, digits and underscores")
            self.declare(name, node, partial(self._let, name, node))

    def term(self, name: str) -> Term | None:
        """Return the term of that name, or None once its faults are reported."""
        with suppress(Reported):
            return cast(Term, self.resolve(name))
        return None

    def lacks_equals_sign(self, node: Node) -> bool:
        """Whether text starts with one of the names, as a formula does. If so, that is reported."""
        first = re.match(r"\(*([^\W\d]\w*)(\.)?", node.value) if isinstance(node.value, str) else None
        if is_name := bool(first and (self.services.has(first[1]) if first[2] else first[1] in self.lets)):
            self.problems.add(node.place, "a formula starts with an equals sign", f"write {quoted('=' + node.value)}")
        return is_name

    def resolve(self, name: str) -> Definition:
        if "." in name and name not in self.declared:
            self._declare_input(*name.rsplit(".", 1))
        elif name not in self.declared and (meant := [key for key, _ in self.services.entries() if f"{name}-" in key]):
            raise BadValue(f"unknown name {name!r}", f"for a service's input, write service({meant[0]!r}).INPUT")
        return super().resolve(name)

    def _declare_input(self, service: str, name: str) -> None:
        if not self.services.has(service):
            raise unknown("service", service, dict(self.services.entries()))
        if (profile := self.profile_of(service)) is None:
            raise Reported
        if name not in profile.inputs:
            raise unknown(f"input of {service}", name, profile.inputs)
        input, given = profile.inputs[name], self.services.at(service, "inputs")
        if not given.has(name) and input.default is None:
            raise BadValue(f"it names {service}.{name}, which isn't given", "add it to that service's inputs")
        self.declare(f"{service}.{name}", given.at(name), partial(self._input, service, input, given))

    def _formula(self, name: str, node: Node) -> Formula:
        text = text_of(node.value).strip().removeprefix("=")
        if text.count("(") > text.count(")"):
            raise BadValue("a bracket isn't closed", "inside { }, put a formula that has a comma in quotes")
        if is_range(text) and "'" not in text:
            raise BadValue("a formula can't hold a range", "name the range under `let`")
        return self.formula(text, node, name)

    def _let(self, name: str, node: Node) -> Term:
        text = text_of(node.value)
        if _is_formula(text):
            return Computed(name, self._formula(name, node))
        if self.lacks_equals_sign(node):
            raise Reported
        value = read_amount_or_range(text, lambda end: parse.quantity(end).value, "amount")
        low, high = (parse.quantity(end).dimension for end in (ends_of(text) if is_range(text) else (text, text)))
        if low != high:
            raise BadValue(f"the range is from {low} to {high}", "give each end its unit")
        show = display.percent if "%" in text else None
        return (
            Range(name, low, value, f"let.{name}", show)
            if isinstance(value, Interval)
            else Fixed(name, low, value, show)
        )

    def _input(self, service: str, input: Input, given: Node) -> Term:
        name, node = f"{service}.{input.name}", given.at(input.name)
        term: Term
        if not is_derived(input, node.value):
            value = read_value(input, node, self.problems) if given.has(input.name) else input.default
            if value is None:
                raise Reported
            term = Fixed(name, input.type, value, input.show)
        else:
            term = self._keyed(name, input, node) if input.keys else self._amount(name, input, node)
        if term.ranges and input.nature == "deployment":
            raise BadValue("it describes the fleet, so it can't be a range or follow from one", "choose a value")
        self._require_same_growth(service, term)
        term.keys, term.drives_sum = input.keys, input.drives_sum
        term.demands |= {service} if input.is_demand else set()
        return term

    def _require_same_growth(self, service: str, term: Term) -> None:
        """A formula gives today's load, which then grows at its own service's rate."""
        for other in sorted(term.demands):
            ours, theirs = self.growth_of(service), self.growth_of(other)
            if ours and theirs and not ours.is_like(theirs):
                cause = f"it follows from the demand of {other}, which grows at another rate or for other years"
                one_growth = "one `growth` that isn't observed" if ours.trend or theirs.trend else "one `growth`"
                raise BadValue(cause, f"give both {one_growth}, or have both name a `let`")

    def _amount(self, name: str, input: Input, node: Node) -> Term:
        text = text_of(node.value)
        if _is_formula(text):
            formula = self._formula(name, node)
            _require_type(formula, input)
            return Clamped(Computed(name, formula), input, node.place)
        distribution: Distribution = "share" if input.kind in ("share", "mix") else "amount"
        value = read_amount_or_range(text, input.read_amount, distribution)
        if not isinstance(value, Interval):
            return Fixed(name, input.type, value, input.show)
        path = f"services.{name.replace('.', '.inputs.', 1)}"
        return Clamped(Range(name, input.type, value, path, input.show), input, node.place)

    def _keyed(self, name: str, input: Input, node: Node) -> Term:
        parts: dict[str, Term] = {}
        rest = None
        for spelling, entry in node.entries():
            with self.blaming(entry, name):
                if (key := input.read_name(spelling)) in (*parts, rest):
                    raise BadValue(f"{key} is given twice", "keep one")
                if not _is_rest(entry.value):
                    parts[key] = self._amount(f"{name}.{key}", input, entry)
                elif rest or input.kind != "mix":
                    raise BadValue("`rest` stands for one share of a mix", "write this entry's amount")
                else:
                    rest = key
        parts = {key: parts[key] for key in input.keys if key in parts}
        if input.kind == "mix":
            _check_uncertain_share(parts, rest)
        return Keyed(name, input, parts, rest=rest, place=node.place)


def _require_type(formula: Formula, input: Input) -> None:
    both_words = isinstance(formula.type, Words) and isinstance(input.type, Words)
    if (
        formula.type != input.type
        and not both_words
        and not (input.kind in parse.KINDS and is_zero(formula.expression))
    ):
        advice = "divide it by a time, as in `/ 1 s`" if (formula.type, input.type) == (PLAIN, RATE) else ""
        raise BadValue(f"the dimensions don't match: this gives {formula.type}, and {input.type} is needed", advice)


def _check_uncertain_share(parts: dict[str, Term], rest: str | None) -> None:
    uncertain = [part for part in parts.values() if part.ranges]
    if len(uncertain) > 1 or (uncertain and not rest):
        raise BadValue("one share of a mix may be uncertain, and another is then `rest`")
    if uncertain and isinstance(part := uncertain[0], Clamped) and isinstance(part.source, Range):
        typed = sum(cast(int, other.value) for other in parts.values() if isinstance(other, Fixed))
        if (most := typed + part.source.interval.high) > 1:
            raise BadValue(f"at the top of its range, the shares sum to {display.percent(most)}", "keep them to 100%")
