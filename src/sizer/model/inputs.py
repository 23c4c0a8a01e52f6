"""A profile's inputs: what each one takes, and what stands in when a workload doesn't give it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from sizer.errors import BadValue, OutOfRange, Place, bad_input, quoted, unknown
from sizer.formula.scope import CONDITION, Definition, Level, Scope, Type, Value, Words
from sizer.formula.tree import show_value
from sizer.model.settings import Setting
from sizer.quantity import display, parse
from sizer.quantity.units import PLAIN, SIZE, Number

Nature = Literal["demand", "traffic", "deployment"]
InputKind = parse.AmountKind | Literal["mix", "choice", "flag"]
LINK = "link"  # the fact that holds a machine's bandwidth


@dataclass(eq=False, kw_only=True)
class Input(Definition):
    """One input of a profile.

    `spellings` maps every accepted spelling of a choice or key to the profile's own name for it.
    """

    name: str
    nature: Nature
    kind: InputKind
    spellings: Mapping[str, str]
    label: str
    aliases: tuple[str, ...]  # what else people call it, for suggestions
    doc: str
    hint: str | None
    required_with: str | None
    is_positive: bool
    is_stored: bool  # it is a demand that a short surge of traffic leaves as it is
    is_link_speed: bool
    default_is_assumed: bool
    is_optional: bool
    set_by: tuple[Setting, ...]  # the product's settings that give it, of which the first that is set counts
    is_always_shown: bool  # it is never set in a file that sizer doesn't read
    nodes_of: str | None  # the role whose count of nodes it is
    place: Place
    default: Value | None = None
    unset: Value | None = None  # the product's own default, where none of those settings is set
    range: tuple[Number, Number] | None = None
    # As the profile's author typed them, for `sizer init`.
    typed_example: object = None
    typed_placeholder: object = None  # for the line that `sizer init` comments out
    typed_fallback: object = None

    def __post_init__(self) -> None:
        self.choices = tuple(dict.fromkeys(self.spellings.values()))
        types: dict[str, Type] = {"flag": CONDITION, "choice": Words(self.choices), "mix": PLAIN}
        self.type = types.get(self.kind) or parse.KINDS[self.kind].dimension
        self.is_demand = self.nature == "demand"
        self.degree = int(self.is_demand)
        self.keys = () if self.kind == "choice" else self.choices
        self.drives_sum = bool(self.keys)
        self.demands = frozenset([self.name] if self.is_demand else [])
        self.level = Level.NODE if self.is_link_speed else Level.CASE

    @property
    def is_required(self) -> bool:
        """Whether a workload must give it: always, or with the demand `required_with`."""
        return not (self.is_demand or self.is_optional) and self.default is None

    @property
    def description(self) -> str:
        whole = "at the peak, for the whole service" if self.is_demand else ""
        return "; ".join(filter(None, (self.doc, whole)))

    @property
    def is_per_node(self) -> bool:
        """Whether it is the most that one node uses, so that series of it are never added up."""
        return self.kind == "memory"

    @property
    def can_be_observed(self) -> bool:
        """Whether one series of numbers can give it."""
        return self.nature != "deployment" and self.kind in parse.KINDS and not self.keys

    def compute(self, scope: Scope, key: str | None) -> object:
        if key is not None:
            return scope.get(self).get(key, 0)
        if (value := scope.inputs.get(self.name)) is not None:
            return value
        if self.comes_from_machine(scope):
            return scope.facts[LINK]
        if self.default is not None:
            return self.default
        if self.keys or self.is_demand or self.is_optional:
            return {} if self.keys else 0
        raise bad_input(self.place, f"the input {self.name} is needed here", "give it in the workload")

    def comes_from_machine(self, scope: Scope) -> bool:
        """Whether the machine's bandwidth stands in for this input."""
        return self.is_link_speed and self.name not in scope.inputs and bool(scope.facts[LINK])

    def show(self, value: Value | None, significant: int = 6) -> str:
        if isinstance(value, Mapping):
            if self.kind == "mix" and len(value) == 1:
                return next(iter(value))
            return "{" + ", ".join(f"{key}: {self.show(part, significant)}" for key, part in value.items()) + "}"
        if self.kind in ("share", "mix") and isinstance(value, Number):
            return display.percent(value, significant)
        if self.kind == "vcpu" and isinstance(value, Number):
            return f"{display.digits(value, significant)} vCPU"
        if self.kind == "memory" and isinstance(value, Number):
            return display.memory(value, significant)
        return show_value(value, self.type, significant)

    def read(self, text: str) -> Number | bool | str:
        """Read one value from its text; of a keyed input, one name's. A fault is a BadValue."""
        if self.kind == "flag":
            return parse.flag(text)
        return self.read_name(text) if self.kind == "choice" else self.read_amount(text)

    def read_amount(self, text: str) -> Number:
        return self.checked(parse.KINDS["share" if self.kind == "mix" else self.kind].read(text))

    def read_setting(self, setting: Setting, text: str, memory_limit: Number | None) -> Number | bool | str:
        """Read its value from the text that one of its settings has. A fault is a BadValue."""
        if (meant := setting.meaning(text)) is not None:
            return self.read(meant)
        amount = setting.amount(text, is_size=self.type == SIZE and not setting.is_share)
        if not setting.is_share:
            return self.read(text) if amount is None or self.kind not in parse.KINDS else self.checked(amount)
        if amount is None or memory_limit is None:
            raise BadValue("it is no share of a memory limit")
        return self.checked(amount * memory_limit)

    def checked(self, value: Number) -> Number:
        if self.range:
            least, most = self.range
            if not least <= value <= most:
                raise OutOfRange(
                    f"{self.show(value)} is out of range", f"write {self.show(least)} to {self.show(most)}"
                )
        elif self.kind == "share" and value > 1:
            raise OutOfRange(f"{self.show(value)} is over 100%", "write 0% to 100%")
        return parse.positive(value) if self.is_positive else value

    def read_name(self, text: str) -> str:
        for spelling, name in self.spellings.items():
            if spelling.lower() == text.strip().lower():
                return name
        if self.hint:  # a similar spelling may mean something quite different
            raise BadValue(f"unknown name {quoted(text)}", f"{self.hint} Choose from: {', '.join(self.choices)}")
        raise unknown("name", text, self.choices, listed=40)
