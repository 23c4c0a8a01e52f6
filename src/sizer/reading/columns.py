"""What a CSV's heading says of its column: a name, a unit and a scale."""

import re
import unicodedata
from collections.abc import Container
from typing import NamedTuple

from sizer.errors import BadValue
from sizer.quantity.units import NoAmount, read_unit
from sizer.reading.tables import CsvTable, column_key

VCPU_UNITS = {
    **dict.fromkeys(("", "vcpu", "vcpus", "core", "cores"), 1.0),
    **dict.fromkeys(("m", "mcpu", "mcores", "millicore", "millicores"), 1e-3),
    **dict.fromkeys(("n", "nanocore", "nanocores"), 1e-9),
}

_TIMESTAMP = re.compile(
    r"((start|end|unix|sample)_?)?(time|timestamp|time_stamp|date|datetime|date_time|date_hour|ts|epoch|day|clock)"
    r"(_(utc|ms|s))?"
)
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
# Grafana heads a series that has no legend with its labels or its query. Their brackets are part of its name.
_LABELS = re.compile(r"\{.*=.*\}")
_QUERY = re.compile(r"(sum|avg|max|min|count|i?rate|increase|\w+_over_time)( (by|without) ?)?\(.*[_:{\[]")
_SCALE = re.compile(
    r"(?<![A-Za-z0-9])(?:in[ _])?(?:(thousand|million|billion)s?(?: of)?"
    r"|(?:[x×*] ?1|')((?:[,.' ]?000)+)'?s?|1?((?:,?000)+)'?s)"
    r"(?![A-Za-z0-9])",
    re.IGNORECASE,
)
_SCALE_WORDS = {"thousand": 1e3, "million": 1e6, "billion": 1e9}
_STATISTIC = re.compile(r"\b(mean|avg|average|median|max|maximum|peak|last|p[0-9]{2}|sum|total)\b", re.IGNORECASE)
_PER_TIME = re.compile(
    r"(.+?)(?:\s*/\s*|[ _]per[ _])((?:[0-9]+[ _]?)?(?:s|sec|second|m|min|minute|h|hr|hour|day|week)s?)", re.IGNORECASE
)
_PERIODS = {"rpm": "/min", "tpm": "/min", "qpm": "/min", "hourly": "/hour", "daily": "/day", "weekly": "/week"}
_DATA_RATE = re.compile(r"(.*?)[ _]*((?:[kKMGT]i?|(?<![A-Za-z]))(?:b|B|bits?|[Bb]ytes?))")
_COUNTED_THING = re.compile(r"([kKMG] )?(?![KMGT]?i?(?:bit|byte))(?:[A-Za-z]{4,}|c)\s*(/.+)", re.IGNORECASE)
_MULTIPLES = {"Mil": "M", "Bil": "G"}


class Column(NamedTuple):
    """A CSV's column, with what its heading says.

    `name` is the heading as a formula could use it. `unknown` is any text in brackets that sizer can't read.
    """

    position: int
    heading: str
    name: str
    unit: str = ""
    scale: float = 1
    unknown: str = ""

    @classmethod
    def headed(cls, heading: str, position: int = 0, known: Container[str] = ()) -> "Column":
        """A `known` name, such as `daily_logins`, is taken whole: no word of it is a unit."""
        text = _LABELS.sub("", " ".join(heading.split()))
        if _QUERY.match(text):
            return cls(position, heading, name=column_key(text))
        title, scale = _without_scale(_BRACKETS.sub(" ", text))
        if column_key(title) in known:
            unit = "%" if "%" in title else ""
        else:
            title, unit = _title_and_unit(title)
        # A comma in a heading that isn't quoted splits it, and leaves a bracket open.
        unknown = title if set(title) & set("()[]") else ""
        for bracketed in _BRACKETS.findall(text):
            rest, multiple = _without_scale(bracketed)
            scale *= multiple
            if (rest := _STATISTIC.sub("", rest).strip(" ,;")) and _is_unit(rest) and unit in ("", rest):
                unit = rest
            elif rest and not (unit and plain_unit(rest) == ""):
                unknown = unknown or bracketed.strip()
        name = column_key(unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode())
        return cls(position, heading, name=name, unit=unit, scale=scale, unknown=unknown)

    @property
    def is_timestamp(self) -> bool:
        return bool(_TIMESTAMP.fullmatch(self.name)) and "/" not in self.unit

    @property
    def says_it_is_a_count(self) -> bool:
        """Whether the heading names a count.

        `RequestCount Sum` does, and is for some period that the file doesn't give.
        """
        words = {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", _LABELS.sub("", self.heading))}
        return bool(words & {"sum", "count", "total", "increase"}) and not words & {
            "rate",
            "irate",
            "rps",
            "tps",
            "qps",
        }


def _without_scale(text: str) -> tuple[str, float]:
    """Split off a heading's scale, as in `in thousands`, `x1000` and `000s`."""
    if not (found := _SCALE.search(text)):
        return text.strip(), 1
    scale = _SCALE_WORDS[found[1].lower()] if found[1] else 10 ** (found[2] or found[3]).count("0")
    return " ".join(_SCALE.sub(" ", text, count=1).split()).strip(" ,_"), scale


def _title_and_unit(title: str) -> tuple[str, str]:
    """Split a title from its unit, as in `Requests/s`, `rx kB/s`, `daily logins` and `CPU %`."""
    if found := _PER_TIME.fullmatch(title):
        period = found[2].lower().replace("_", " ").replace("second", "s").replace("ss", "s")
        data = _DATA_RATE.fullmatch(found[1])
        return (data[1] or data[2], f"{data[2]}/{period}") if data else (found[1], f"/{period}")
    words = column_key(title).split("_")
    if period := next((word for word in words if word in _PERIODS), ""):
        return " ".join(word for word in words if word != period) or title, _PERIODS[period]
    return title, "%" if "%" in title else ""


def _is_unit(text: str) -> bool:
    if text.lower() in VCPU_UNITS or re.fullmatch("[KMGT]i", text):
        return True
    try:
        read_unit(plain_unit(text))
    except NoAmount:
        return False
    except BadValue:
        pass  # it is a unit with a fault, which is named when the column is read
    return True


def columns_of(table: CsvTable, known: Container[str] = ()) -> list[Column]:
    return [Column.headed(heading, position, known) for position, heading in enumerate(table.headings)]


def plain_unit(text: str) -> str:
    """Return a unit as sizer writes it.

    Whatever is counted, `handshakes/s` is a rate. Grafana writes a minute as `m`.
    """
    if text.lower() in ("count", "#", "n"):
        return ""
    text = re.sub(r"(/\s*[0-9]*\s*)m$", r"\1min", re.sub(r"\s*\bper\s+", "/", text))
    *multiple, last = text.split() or [""]
    if period := _PERIODS.get(last.lower()):
        return "".join(multiple) + period
    if counted := _COUNTED_THING.fullmatch(text):
        return f"{counted[1] or ''}{counted[2]}"
    return _MULTIPLES.get(text) or re.sub(r"^1\s*/", "/", text)
