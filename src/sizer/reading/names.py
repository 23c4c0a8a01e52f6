"""The names that users give to things."""

import keyword
import re
from typing import Annotated

from sizer.errors import quoted
from sizer.reading.validation import Scalar

RESERVED = frozenset(("node", "fleet", "true", "false", *keyword.kwlist))


def read_name(text: str) -> str:
    """A name that a formula can use."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", text):
        raise ValueError(f"{quoted(text)} can't be a name; use letters, digits and _, a letter first")
    if text in RESERVED:
        raise ValueError(f"{quoted(text)} is a reserved word; choose another name")
    return text


def read_label(text: str) -> str:
    """A name that is only shown, and so may hold hyphens."""
    if not re.fullmatch(r"[^\W_][\w-]*", text):
        raise ValueError(f"{quoted(text)} can't be a name; use letters, digits, - and _")
    return text


Name = Annotated[str, Scalar(read_name, {"type": "string"})]
Label = Annotated[str, Scalar(read_label, {"type": "string"})]
