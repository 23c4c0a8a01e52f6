"""Finding a product's settings in an object: in its own blocks, its environment and its command line."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sizer.deployed.mappings.attributes import UnknownValue, matches
from sizer.model.settings import ConfiguredMemory, Setting
from sizer.quantity.units import Number

# Values by their names. Where the whole block is unknown, it may have any name.
Block = Mapping[str, str | UnknownValue] | UnknownValue

_REFERENCE = re.compile(r"\$(?:\((\w+)\)|\{(\w+)\}|(\w+))")  # Kubernetes' own, and a shell's


class Configuration(NamedTuple):
    """All that an object tells its product. It may hold secrets, so no message quotes it.

    An operator's object has `blocks`, of which the first that has a name counts.
    """

    blocks: Sequence[Block] = ()
    env: Block = {}
    arguments: Sequence[str] = ()
    memory_limit: Number | None = None

    def value_of(self, setting: Setting) -> str | UnknownValue | None:
        """Return the text that a setting has, or None if the object doesn't show it."""
        return next(self._places(setting), None)

    def memory(self, heaps: Sequence[Setting], option_variables: Collection[str]) -> ConfiguredMemory | None:
        """Return the most that any of these settings allows, wherever it is written. One that isn't known counts most.

        `option_variables` are patterns of the variables that may hold such options, though their text isn't known.
        """
        if isinstance(self.env, UnknownValue):
            return ConfiguredMemory("its environment", None)
        found = [
            ConfiguredMemory(name, None)
            for name, text in self.env.items()
            if isinstance(text, UnknownValue) and matches(name, option_variables)
        ]
        line = self._line([*self.arguments, *(text for text in self.env.values() if isinstance(text, str))])
        for heap in heaps:
            texts = [text for block in self.blocks for text in _entry(block, heap.name)]
            texts += [*self._variable(heap.name), *_options(heap.name, line)]
            found += filter(None, (self._memory_of(heap, text) for text in texts))
        return max(found, key=lambda memory: math.inf if memory.amount is None else memory.amount, default=None)

    def _memory_of(self, heap: Setting, text: str | UnknownValue) -> ConfiguredMemory | None:
        if isinstance(text, UnknownValue):
            return ConfiguredMemory(heap.name, None)
        if text.isalpha():  # a word such as `off`
            return None
        amount = heap.amount(text, is_size=not heap.is_share)
        if amount and heap.is_share:
            amount = self.memory_limit and amount * self.memory_limit
        return ConfiguredMemory(heap.name, amount, heap.is_share) if amount != 0 else None

    def _places(self, setting: Setting) -> Iterator[str | UnknownValue]:
        """Yield the setting's text in each place that has it, from the one that counts most."""
        for block in self.blocks:
            yield from _entry(block, setting.name)
        if not setting.variables:
            yield from reversed(_options(setting.name, self._line(self.arguments)))
            yield from self._variable(setting.name)
        for variable in setting.variables:
            for text in self._variable(variable):
                yield from [text] if isinstance(text, UnknownValue) else reversed(_options(setting.name, text))

    def _variable(self, name: str) -> list[str | UnknownValue]:
        return [self._expanded(text) if isinstance(text, str) else text for text in _entry(self.env, name)]

    def _line(self, words: Sequence[str]) -> str:
        return self._expanded("\0".join(words))

    def _expanded(self, text: str) -> str:
        """Return the text with the variables that it refers to filled in, where they are known."""

        def value(reference: re.Match[str]) -> str:
            [found, *_] = _entry(self.env, reference[reference.lastindex or 0]) or [reference[0]]
            return found if isinstance(found, str) else reference[0]

        return _REFERENCE.sub(value, text)


def _entry(block: Block, name: str) -> list[str | UnknownValue]:
    if isinstance(block, UnknownValue):
        return [block]
    return [block[name]] if name in block else []


def _options(name: str, line: str) -> list[str]:
    """Return each value that an option has on a command line, which may be a shell's script."""
    return [found[found.lastindex or 0] for found in _option_pattern(name).finditer(line)]


@cache
def _option_pattern(name: str) -> re.Pattern[str]:
    """Return a pattern for `--name value`, `name=value` or `-Xname512m`, in arguments that a NUL sets apart.

    Programs take a hyphen in a name for an underscore.
    """
    spelled = "(?:--)?" + re.sub(r"_|\\-", "[-_]", re.escape(name))
    whole_argument = rf"(?<=\0){spelled}=([^\0\n]*\([^\0\n]*\))(?![^\0])"  # a list in brackets may have spaces
    separator = r"""(?:["']?(?:=|[\s\0\\]+)|(?=[0-9$]))"""
    value = r"""(?:"([^"\0]*)"|'([^'\0]*)'|([^\s\0"';&|]+))"""
    return re.compile(rf"{whole_argument}|(?<![\w.-]){spelled}{separator}{value}", re.IGNORECASE)
