"""Text for a terminal: 80 columns, colour only where asked for, and users' text never read as markup."""

import re
import textwrap
from typing import NamedTuple

from sizer.quantity.display import printable

WIDTH = 80
# The spaces inside an amount, such as `4 × 8 vCPU` or `month 24`.
_UNBREAKABLE = re.compile(r"(?<=[0-9]) (?=[×x] |vCPU|[kMGT]i?[Bb])|(?<=[0-9] [×x]) |(?<=month) (?=[0-9])")
_ASCII = str.maketrans({"×": "x", "÷": "/", "−": "-", "█": "#", "░": ".", "◀": "<", "→": ">", "§": "s.", "’": "'"})


class Look(NamedTuple):
    colour: bool = False
    ascii: bool = False


def to_ascii(text: str) -> str:
    return text.translate(_ASCII).encode("ascii", "backslashreplace").decode()


def _wrapped(text: str, width: int) -> list[str]:
    lines = textwrap.wrap(_UNBREAKABLE.sub("\0", text), width, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]


class Page:
    def __init__(self, look: Look) -> None:
        self.look = look
        self.lines: list[str] = []

    def __str__(self) -> str:
        return "\n".join(self.lines) + "\n"

    def gap(self) -> None:
        if self.lines and self.lines[-1]:
            self.lines.append("")

    def _clean(self, text: str) -> str:
        return to_ascii(printable(text)) if self.look.ascii else printable(text)

    def _styled(self, text: str, style: str) -> str:
        if not (style and text and self.look.colour):
            return text
        from rich.style import Style

        return Style.parse(style).render(text)

    def text(self, text: str, style: str = "", *, indent: int = 0, lead: str = "", lead_style: str = "") -> None:
        """A wrapped paragraph. Its lines hang after `lead`, unless that would leave them little room."""
        text, lead = self._clean(text), self._clean(lead)
        if indent + len(lead) > WIDTH // 2:
            self.text(lead.rstrip(), lead_style, indent=indent)
            lead, indent = "", indent + 2
        room = WIDTH - indent - len(lead)
        lines = [text] if len(text) <= room else _wrapped(text, room)
        for number, line in enumerate(lines):
            start = " " * len(lead) if number else self._styled(lead, lead_style)
            self.lines.append((" " * indent + start + self._styled(line, style)).rstrip())

    def row(self, *cells: tuple[str, str], indent: int = 0) -> None:
        """Styled pieces on one line, or a plain paragraph if they don't fit."""
        cleaned = [(self._clean(text), style) for text, style in cells]
        if indent + len("".join(text for text, _ in cleaned).rstrip()) > WIDTH:
            self.text("  ".join(text.strip() for text, _ in cells), cells[0][1], indent=indent)
        else:
            self.lines.append((" " * indent + "".join(self._styled(*cell) for cell in cleaned)).rstrip())
