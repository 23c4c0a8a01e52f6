"""A plan as Terraform's `sizing` variable, in HCL."""

import re

from sizer.formats.format import Format
from sizer.formats.tfvars import sizing
from sizer.results.plan import Plan

_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_BARE_KEY = re.compile(r"(?!(?:for|null|true|false)\Z)[A-Za-z_][A-Za-z0-9_]*")


class HclFormat(Format):
    def plan(self, result: Plan) -> str:
        return f"sizing = {_value(sizing(result), '')}\n"


def _value(value: object, indent: str) -> str:
    if isinstance(value, dict) and value:
        lines = [
            f"{indent}  {key if _BARE_KEY.fullmatch(key) else _string(key)} = {_value(inner, indent + '  ')}"
            for key, inner in value.items()
        ]
        return "\n".join(["{", *lines, indent + "}"])
    if value is None:
        return "null"
    return _string(value) if isinstance(value, str) else str(value)


def _string(text: str) -> str:
    escaped = "".join(_ESCAPES.get(char) or (char if char.isprintable() else _code(char)) for char in text)
    return '"' + re.sub(r"[$%]+\{", _no_template, escaped).replace("##[", "##" + _code("[")) + '"'


def _no_template(opening: re.Match[str]) -> str:
    """`${` is escaped as `$${`. HCL's scanner misreads a longer run of $ or %, so that is spelt by number."""
    text = opening[0]
    return text[0] + text if len(text) == 2 else "".join(map(_code, text))


def _code(character: str) -> str:
    return f"\\u{ord(character):04x}" if ord(character) <= 0xFFFF else f"\\U{ord(character):08x}"
