"""Finding a product's settings in an object: in its own blocks, its environment and its command line."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sizer.deployed.mappings.attributes import UnknownValue
from sizer.model.settings import Setting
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

    def _places(self, setting: Setting) -> Iterator[str | UnknownValue]:
        """Yield the setting's text in each place that has it, from the one that counts most."""
        for block in self.blocks:
            yield from _entry(block, setting.name)
        if not setting.variables:
            yield from reversed(self._options(setting.name, self.arguments))
            yield from self._variable(setting.name)
        for variable in setting.variables:
            for text in self._variable(variable):
                yield from [text] if isinstance(text, UnknownValue) else reversed(self._options(setting.name, [text]))

    def _variable(self, name: str) -> list[str | UnknownValue]:
        return [self._expanded(text) if isinstance(text, str) else text for text in _entry(self.env, name)]

    def _options(self, name: str, texts: Sequence[str]) -> list[str]:
        """Return each value that an option has on a command line, which may be a shell's script."""
        line = "\0".join(map(self._expanded, texts))
        return [found[found.lastindex or 0] for found in _option_pattern(name).finditer(line)]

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
