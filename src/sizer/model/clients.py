"""A role's clients: those of a lost node all come back at once."""

from collections.abc import Mapping
from typing import NamedTuple

from sizer.formula.scope import Value
from sizer.model.inputs import Input


class Clients(NamedTuple):
    """`counted_by` is the demand that counts them. Each comes back as one more of every rate in `returns_as`.

    `without` are shares of that rate which a returning client has no part in, and `needs` are the inputs that a
    workload must give to cost it.
    """

    counted_by: Input
    returns_as: tuple[Input, ...]
    without: tuple[Input, ...]
    needs: tuple[Input, ...]

    def lacking(self, inputs: Mapping[str, Value]) -> list[str]:
        return [input.name for input in self.needs if input.name not in inputs]

    def can_be_costed(self, inputs: Mapping[str, Value]) -> bool:
        return bool(self.returns_as) and not self.lacking(inputs)
