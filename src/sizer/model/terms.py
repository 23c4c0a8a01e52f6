"""A workload's own named values: its lets, and inputs that are formulas or ranges."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, cast

from sizer import limits
from sizer.errors import BadValue, Place, bad_input
from sizer.formula.parser import Formula
from sizer.formula.scope import Definition, Scope, Type, Value
from sizer.formula.tree import show_value
from sizer.model.inputs import Input
from sizer.quantity.ranges import Interval, by_rank, value_at
from sizer.quantity.samples import Rows, Samples
from sizer.quantity.units import Amount, Dimension, Number, divide_up, exact, larger, scalar, smaller

# The rank of the value that each range takes, by its path, or many ranks at once. Any other range takes its median.
Sample = Mapping[str, "int | Rows"]
Show = Callable[[Any, int], str]  # a value, to so many digits

_EVERY_DIGIT = 15


def scope_of(sample: Sample) -> Scope:
    return Scope(cast(Mapping[str, Value], sample))


class Term(Definition):
    """A value in a workload, which may follow from others.

    `named` are the terms that it is made from. Its `demands` are the services whose demand it follows from.
    """

    named: "tuple[Term, ...]"

    def __init__(self, name: str, type: Type, show: Show | None = None, named: Iterable["Term"] = ()) -> None:
        super().__init__(name, type)
        self.show: Show = show or (lambda value, digits: show_value(value, type, digits))
        self.named = tuple(named)
        self.ranges: dict[str, Range] = {
            path: uncertain for term in self.named for path, uncertain in term.ranges.items()
        }
        self.demands = frozenset(service for term in self.named for service in term.demands)
        self.depth = max((term.depth for term in self.named), default=1)

    @property
    def written(self) -> str:
        """The term as its author would write it."""
        raise NotImplementedError

    def working(self, scope: Scope) -> list[str]:
        return [self.show(scope.get(self), 6)]


def with_sources(terms: Iterable[Term]) -> list[Term]:
    """These terms and all that they are made from, each once and after its own sources."""
    found: dict[Term, None] = {}

    def visit(term: Term) -> None:
        if term not in found:
            for source in term.named:
                visit(source)
            found[term] = None

    for term in terms:
        visit(term)
    return list(found)


class Fixed(Term):
    """A value as it is typed."""

    def __init__(self, name: str, type: Type, value: Value, show: Show | None = None) -> None:
        super().__init__(name, type, show)
        self.value = value

    def compute(self, scope: Scope, key: str | None) -> object:
        return self.value if key is None else cast(Mapping[str, Number], self.value).get(key, 0)

    @property
    def written(self) -> str:
        return self.show(self.value, _EVERY_DIGIT)


class Range(Term):
    """An uncertain value, written `A to B`. Its `path` is the one that `--set` takes, and names it in a sample."""

    def __init__(self, name: str, type: Type, interval: Interval, path: str, show: Show | None = None) -> None:
        super().__init__(name, type, show)
        self.interval = interval
        self.path = path
        self.ranges = {path: self}

    def compute(self, scope: Scope, key: str | None) -> object:
        return self.sampled(cast(Sample, scope.inputs))

    def sampled(self, sample: Sample) -> Amount:
        rank = sample.get(self.path)
        if not isinstance(rank, int | None):
            return Samples(by_rank(self.interval).values[rank])
        return value_at(self.interval, rank)

    @property
    def written(self) -> str:
        return f"{self.show(self.interval.low, _EVERY_DIGIT)} to {self.show(self.interval.high, _EVERY_DIGIT)}"

    def working(self, scope: Scope) -> list[str]:
        return [f"{self.show(scope.get(self), 6)} in this sample of {self.written}"]


class Computed(Term):
    """A formula's exact value."""

    def __init__(self, name: str, formula: Formula, show: Show | None = None) -> None:
        super().__init__(name, formula.type, show, cast(Iterable[Term], formula.named))
        self.formula = formula
        self.depth = formula.depth

    def compute(self, scope: Scope, key: str | None) -> object:
        return self.formula.value(scope)

    @property
    def written(self) -> str:
        return f"={self.formula.text}"

    def working(self, scope: Scope) -> list[str]:
        return self.formula.equations(scope)


class Clamped(Term):
    """A formula's or a range's value as an input takes it: a count is rounded up, and a share is capped."""

    def __init__(self, source: Term, input: Input, place: Place) -> None:
        super().__init__(source.name, input.type, input.show, source.named)
        self.source = source
        self.input = input
        self.place = place
        self.ranges, self.depth = source.ranges, source.depth

    def compute(self, scope: Scope, key: str | None) -> object:
        value = scope.get(self.source)
        try:
            if isinstance(self.type, Dimension):
                return self._clamped(value)
            return self.input.read_name(value) if isinstance(value, str) else value
        except BadValue as error:
            cause = f"{self.name}: {'in some samples, ' if self.ranges else ''}{error.cause}"
            raise bad_input(self.place, cause, error.advice) from None

    def _clamped(self, value: Amount) -> Amount:
        input = self.input
        if value < 0:
            raise BadValue("it is negative", "wrap it in max(0, ...)")
        if value > limits.NUMBER_SIZE:
            raise BadValue(f"it is over the limit of {limits.NUMBER_SIZE:.0e}")
        if input.kind == "count":
            value = divide_up(value, 1)
        if input.kind in ("share", "mix"):
            value = smaller(value, max(1, input.range[1]) if input.range else 1)
        if input.range and (self.ranges or isinstance(value, Samples)):  # a range's tails go past any limit
            value = smaller(larger(value, input.range[0]), input.range[1])
        if not isinstance(value, Samples):
            return exact(input.checked(value))
        return value if value or not input.is_positive else input.checked(0)

    def is_capped(self, scope: Scope) -> bool:
        return isinstance(self.type, Dimension) and bool(scope.get(self) < scope.get(self.source))

    @property
    def written(self) -> str:
        return self.source.written

    def working(self, scope: Scope) -> list[str]:
        lines = self.source.working(scope)
        if (value := scope.get(self)) != scope.get(self.source):
            lines[-1] += f", taken as {self.show(value, 6)}"
        return lines


class Keyed(Term):
    """A mix, or another input that has an amount for each name. `rest` is the name that takes what a mix has left."""

    def __init__(self, name: str, input: Input, parts: Mapping[str, Term], *, rest: str | None, place: Place) -> None:
        super().__init__(name, input.type, input.show, parts.values())
        self.input = input
        self.parts = parts
        self.rest = rest
        self.place = place

    def compute(self, scope: Scope, key: str | None) -> object:
        if key is not None:
            return scope.get(self).get(key, 0)
        amounts = {name: scope.get(part) for name, part in self.parts.items()}
        if self.input.kind == "mix":
            self._share_out(amounts)
        return {name: amounts[name] for name in self.input.keys if amounts.get(name)}

    def _share_out(self, shares: dict[str, Amount]) -> None:
        """Share out a mix. The uncertain share takes no more than the certain ones leave."""
        certain = sum(scalar(shares[name]) for name, part in self.parts.items() if not part.ranges)
        if certain > 1 or (certain < 1 and not self.rest):
            raise bad_input(self.place, f"{self.name}: the shares sum to {self.input.show(certain)}", "make them 100%")
        left: Amount = 1 - certain
        for name, part in self.parts.items():
            if part.ranges:
                shares[name] = smaller(shares[name], left)
                left -= shares[name]
        if self.rest:
            shares[self.rest] = left

    @property
    def written(self) -> str:
        entries = {name: part.written for name, part in self.parts.items()} | ({self.rest: "rest"} if self.rest else {})
        return "{" + ", ".join(f"{name}: {entries[name]}" for name in self.input.keys if name in entries) + "}"
