"""Any result as JSON."""

import re

from pydantic_core import to_json

from sizer.formats.format import Format

# Escaped, so that no terminal or code page can misread them, and no CI runner obey `##[`.
# Emoji stay, since YAML readers refuse surrogates.
_ESCAPED = re.compile(r"[^\x00-\x7e\U00010000-\U0010ffff]")


def dumps(value: object) -> str:
    text = to_json(value, indent=2).decode().replace("##[", "##\\u005b")
    return _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"


class JsonFormat(Format):
    def plan(self, result: object) -> str:
        return dumps(result)

    check = diff = forecast = plan
