"""A plan as Terraform's `sizing` variable, in HCL."""

import re

from sizer.formats.tfvars import sizing
from sizer.results.plan import Plan

_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_BARE_KEY = re.compile(r"(?!(?:for|null|true|false)\Z)[A-Za-z_][A-Za-z0-9_]*")


def plan(result: Plan) -> str:
    return f"sizing = {_value(sizing(result), '')}\n"


def _value(value: object, indent: str) -> str:
    if isinstance(value, dict) and value:
        lines = [
            f"{indent}  {key if _BARE_KEY.fullmatch(key) else _string(key)} = {_value(each, indent + '  ')}"
            for key, each in value.items()
        ]
        return "\n".join(["{", *lines, indent + "}"])
    return "null" if value is None else _string(value) if isinstance(value, str) else str(value)


def _string(text: str) -> str:
    escaped = "".join(_ESCAPES.get(each) or (each if each.isprintable() else _code(each)) for each in text)
    # HCL's scanner misreads a longer run of $ or % before a brace, so those are spelt by number.
    templates = re.sub(
        r"[$%]+\{", lambda run: run[0][0] + run[0] if len(run[0]) == 2 else "".join(map(_code, run[0])), escaped
    )
    return f'"{templates}"'


def _code(character: str) -> str:
    return f"\\u{ord(character):04x}" if ord(character) <= 0xFFFF else f"\\U{ord(character):08x}"
