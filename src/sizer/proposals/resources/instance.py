"""One resource that a role's fleet is read from, with its type as it applies to that resource."""

from collections.abc import Iterable
from typing import Literal

from sizer.proposals.resources.attributes import Attributes, Unshown
from sizer.proposals.resources.inventory import Inventory
from sizer.proposals.resources.resource import Resource
from sizer.proposals.resources.types import ResourceType, Risk, Variant
from sizer.results.plan import Remark

Aspect = Literal["count", "size"]

AT_RISK = "capacity-at-risk"
_KEYS: dict[Aspect, set[str]] = {"count": {"nodes", "ceiling"}, "size": {"machine", "vcpu"}}


class Findings:
    """What is said of one role while it is read, each thing once."""

    def __init__(self) -> None:
        self.warnings: dict[Remark, None] = {}
        self.notes: dict[Remark, None] = {}

    def warn(self, code: str, message: str) -> None:
        self.warnings[Remark(code, message)] = None

    def note(self, message: str, code: str = "as-deployed") -> None:
        self.notes[Remark(code, message)] = None


class Instance:
    """`doubts` has why its count or its size isn't shown, where that hangs on a variant that isn't known."""

    def __init__(self, resource: Resource, kind: ResourceType, inventory: Inventory, findings: Findings) -> None:
        self.resource = resource
        self.inventory = inventory
        self.findings = findings
        self.kind = kind
        self.doubts: dict[Aspect, Unshown] = {}
        self.attributes = Attributes(resource, kind.defaults)
        for variant in kind.variants:
            self._apply(variant)
        self.changes = list(inventory.changes_to(resource, self.kind))
        self.warn_of(self.kind.risks, self.attributes)
        for change in self.changes:
            if change.changer.warn:
                findings.warn(AT_RISK, f"{change.attributes.resource.address} {change.changer.warn}")

    def _apply(self, variant: Variant) -> None:
        try:
            if not self.attributes.meets(variant.when):
                return
        except Unshown as doubt:
            aspects = [aspect for aspect, keys in _KEYS.items() if keys & variant.model_fields_set]
            self.doubts |= dict.fromkeys(aspects, doubt)
            if variant.because and (not aspects or variant.ha):
                self.findings.warn(AT_RISK, f"{doubt}, and it may be that {variant.because}")
            return
        self.kind = self.kind.with_keys_of(variant)
        self.attributes = Attributes(self.resource, self.kind.defaults)
        if variant.because:
            self.findings.note(variant.because)

    def require(self, aspect: Aspect) -> None:
        if aspect in self.doubts:
            raise self.doubts[aspect]

    def warn_of(self, risks: Iterable[Risk], attributes: Attributes) -> None:
        for risk in risks:
            try:
                if attributes.meets(risk.when):
                    self.findings.warn(AT_RISK, risk.warn)
            except Unshown as doubt:
                self.findings.warn(AT_RISK, f"{doubt}, and it may be that {risk.warn}")
