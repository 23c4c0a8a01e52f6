"""Text for a terminal that can't show Unicode."""

import locale
import os
from typing import TextIO

_SIGNS = {"×": "x", "÷": "/", "−": "-", "◀": "<", "→": ">", "§": "s.", "’": "'"}
_BARS = dict.fromkeys("█▉▊▋▌", "#") | dict.fromkeys("▍▎▏", " ")
_SPARKS = dict(zip("▁▂▃▄▅▆▇", "_.-~=+*", strict=True))
_STAND_INS = str.maketrans(_SIGNS | _BARS | _SPARKS)


def shows_unicode(stream: TextIO) -> bool:
    # Python writes UTF-8 under the C locale, where the terminal may not read it.
    encodings = [stream.encoding, *([locale.getencoding()] if stream.isatty() and os.name == "posix" else [])]
    return all("utf" in (encoding or "").lower() for encoding in encodings)


def to_ascii(text: str) -> str:
    return text.translate(_STAND_INS).encode("ascii", "backslashreplace").decode()
