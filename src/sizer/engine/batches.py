"""A role's requirements in many draws at once.

Rules run unchanged on a whole batch of draws. Where a rule takes a branch for some draws and not for others, the
batch is split there, and the rule is run on each part.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import compress
from operator import not_
from typing import TypeVar

from sizer.engine.cases import Situation
from sizer.engine.requirements import Requirements, RoleCase
from sizer.engine.sampling import Batch
from sizer.quantity.draws import Diverged
from sizer.quantity.units import Number

T = TypeVar("T")
Node = tuple[Number, Number | None]  # its vCPU and its link speed


def split_as_needed(batch: Batch, work: Callable[[Batch], T]) -> Iterator[tuple[Batch, T]]:
    pending = [batch]
    while pending:
        batch = pending.pop()
        try:
            yield batch, work(batch)
        except Diverged as split:
            pending += [list(compress(batch, split.answers)), list(compress(batch, map(not_, split.answers)))]


class Batches:
    """One role in every situation, in these draws. `role_case` gives None where there is no demand for the role."""

    def __init__(
        self, situations: Sequence[Situation], draws: Batch, role_case: Callable[[Situation, Batch], RoleCase | None]
    ) -> None:
        self.situations = situations
        self.draws = draws
        self.role_case = role_case
        self.chances: dict[object, float] = {}  # of the fleets that were judged
        self._on_node: dict[Node, list[tuple[Situation, Batch, Requirements]]] = {}

    @cached_property
    def _role_cases(self) -> list[tuple[Situation, Batch, RoleCase]]:
        return [
            (situation, batch, role_case)
            for situation in self.situations
            for batch, role_case in split_as_needed(self.draws, partial(self.role_case, situation))
            if role_case
        ]

    def with_demand(self) -> set[int]:
        return {number for _, batch, _ in self._role_cases for number in batch}

    def _requirements(self, node: Node, situation: Situation, batch: Batch) -> Requirements:
        role_case = self.role_case(situation, batch)
        assert role_case is not None, "it is a part of a batch that has demand"
        return role_case.on(*node)

    def _on(self, node: Node) -> list[tuple[Situation, Batch, Requirements]]:
        if node not in self._on_node:
            found = self._on_node[node] = []
            for situation, batch, role_case in self._role_cases:
                try:
                    found.append((situation, batch, role_case.on(*node)))
                except Diverged:
                    parts = split_as_needed(batch, partial(self._requirements, node, situation))
                    found += [(situation, *part) for part in parts]
        return self._on_node[node]

    def answers(self, node: Node, ask: Callable[[Requirements], T]) -> Iterator[tuple[Batch, T]]:
        """The answer of each situation's requirements, batch by batch."""

        def ask_anew(situation: Situation, batch: Batch) -> T:
            return ask(self._requirements(node, situation, batch))

        for situation, batch, requirements in self._on(node):
            try:
                yield batch, ask(requirements)
            except Diverged:
                yield from split_as_needed(batch, partial(ask_anew, situation))
