"""The kinds of rule that a profile can have. Each is one file, and one row of this table."""

from sizer.engine.rules.disk import DiskNeed
from sizer.engine.rules.load import LoadNeed
from sizer.engine.rules.memory import MemoryNeed
from sizer.engine.rules.need import RuleNeed
from sizer.engine.rules.tier import TierNeed

KINDS: dict[str, type[RuleNeed]] = {"load": LoadNeed, "memory": MemoryNeed, "tier": TierNeed, "disk": DiskNeed}
