"""The format of a profile's roles, as their author writes them."""

from typing import TYPE_CHECKING, Annotated, Self, get_args

from pydantic import Field, create_model, model_validator

from sizer import limits
from sizer.engine.rules import KINDS
from sizer.errors import BadValue
from sizer.model.policy import HighAvailability
from sizer.model.role import NodeSize, Shapes
from sizer.quantity import parse
from sizer.quantity.units import MIB, Number
from sizer.reading.validation import (
    MEMORY,
    TEXT,
    Flag,
    Label,
    Listed,
    Memory,
    OptionalText,
    Scalar,
    Spec,
    Text,
    Texts,
    one_of,
    short_for,
)

_MOST_VCPU = 4096


def _vcpu(text: str) -> Number:
    if (vcpu := parse.vcpu(text)) > _MOST_VCPU:
        raise BadValue(f"{text} is over the limit of {_MOST_VCPU:,}")
    return vcpu


Vcpu = Annotated[Number, Scalar(_vcpu)]
FEW = Field(max_length=limits.PROFILE_PARTS)


class MachineSpec(Spec):
    vcpu: Vcpu
    memory: Memory

    def built(self) -> NodeSize:
        return NodeSize(self.vcpu, self.memory)


class ShapesSpec(Spec):
    fixed: Annotated[list[MachineSpec], FEW] = []
    vcpu: Annotated[list[Vcpu], FEW, Listed] = []
    fallback_vcpu: Annotated[list[Vcpu], FEW, Listed] = []
    memory_step: Memory = MIB
    memory_up_to: Annotated[Number | None, MEMORY] = None
    any_vcpu: Flag = False
    safe_vcpu: Annotated[Number | None, Scalar(_vcpu)] = None

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if bool(self.fixed) == bool(self.vcpu) or (self.fixed and self.fallback_vcpu):
            raise BadValue("write a list of {vcpu, memory}, or {vcpu: [2, 4, 8]} to have memory worked out")
        return self

    def built(self) -> Shapes:
        return Shapes(
            fixed=tuple(shape.built() for shape in self.fixed),
            vcpu=tuple(self.vcpu),
            fallback_vcpu=tuple(self.fallback_vcpu),
            memory_step=self.memory_step,
            memory_up_to=self.memory_up_to,
            any_vcpu=self.any_vcpu,
            safe_vcpu=self.safe_vcpu,
        )


class LimitsSpec(Spec):
    min_nodes: OptionalText = None
    max_nodes: OptionalText = None
    min_vcpu: OptionalText = None
    max_vcpu: OptionalText = None
    min_memory: OptionalText = None
    max_memory: OptionalText = None
    max_disk: OptionalText = None


class CopiesSpec(Spec):
    count: Text
    needed: Text


class ModeSpec(Spec):
    up_to: Text
    label: OptionalText = None
    when: OptionalText = None
    avoid: Flag = False


class _AnyRule(Spec):
    """What a rule of any kind has. Each kind adds its own keys."""

    label: OptionalText = None
    when: OptionalText = None
    measured_on: MachineSpec | None = None

    @property
    def kinds(self) -> list[str]:
        return [name for name, kind in KINDS.items() if any(getattr(self, key.name) for key in kind.KEYS)]

    @property
    def sets_memory(self) -> bool:
        keys = [key for kind in self.kinds for key in KINDS[kind].KEYS if getattr(self, key.name)]
        return bool(self.measured_on) or any(key.sets_memory for key in keys)

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if len(self.kinds) != 1:
            forms = (" and ".join(key.name for key in kind.KEYS if not key.is_minor) for kind in KINDS.values())
            raise BadValue(f"a rule has one of: {'; '.join(forms)}")
        for key in KINDS[self.kinds[0]].KEYS:
            if key.goes_with and getattr(self, key.name) and not getattr(self, key.goes_with):
                raise BadValue(f"{key.name} goes with {key.goes_with}", "add it")
        return self


if TYPE_CHECKING:
    RuleSpec = _AnyRule
else:
    _KEYS = {key.name: (OptionalText, None) for kind in KINDS.values() for key in kind.KEYS}
    RuleSpec = create_model("RuleSpec", __base__=_AnyRule, **_KEYS)


class NoticeSpec(Spec):
    code: Label
    message: Text
    when: OptionalText = None


class OutputSpec(Spec):
    value: OptionalText = None
    input: OptionalText = None
    unit: Text = ""
    suffix: Text = ""
    when: OptionalText = None


Output = Annotated[OutputSpec, short_for("value", TEXT.schema)]


class ClientsSpec(Spec):
    returns_as: Texts
    without: Texts = []


class StandbySpec(Spec):
    max_nodes: OptionalText = None
    needed: OptionalText = None
    settings: dict[Text, Text] = {}


class PlannedMemorySpec(Spec):
    value: Text
    when: OptionalText = None
    without: Texts = []
    doc: Text = ""


class RoleSpec(Spec):
    node_name: Text | None = None
    doc: Text = ""
    when: OptionalText = None
    singleton: Flag = False
    quorum: Flag = False
    copies: CopiesSpec | None = None
    ha: Annotated[HighAvailability | None, one_of(*get_args(HighAvailability))] = None
    shapes: Annotated[ShapesSpec, short_for("fixed", {"type": "array"})]
    limits: LimitsSpec | None = None
    scale_out: Annotated[dict[Label, ModeSpec], FEW] = {}
    rules: Annotated[dict[Label, RuleSpec], Field(min_length=1), FEW]
    warnings: list[NoticeSpec] = []
    notes: list[NoticeSpec] = []
    settings: dict[Text, Output] = {}
    estimates: dict[Text, Output] = {}
    clients: dict[Text, ClientsSpec] = {}
    standby: StandbySpec | None = None
    on_resize: OptionalText = None
    planned_memory: Annotated[PlannedMemorySpec | None, short_for("value", TEXT.schema)] = None
