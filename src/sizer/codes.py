"""Each warning's code with what it means to `check`, and the codes of the notes that sizer treats specially.

docs/reference/warnings.md has their causes. A profile may add codes of its own, which behave as the defaults here say.
"""

from typing import Literal, NamedTuple

# Where a report shows it: with the plan's limits, with those of a document but not in a terminal, in the section for
# engineers, or only under --explain.
Shown = Literal["limits", "document", "engineers", "explain"]


class Code(NamedTuple):
    """The definition of one code. Unless it is accepted, a warning that `fails_check` fails its role or its pool.

    Under a warning that `understates_load`, a plan lowers nothing.
    """

    name: str
    is_warning: bool
    shown: Shown
    fails_check: bool = False
    understates_load: bool = False


DEFINITIONS: dict[str, Code] = {}


def _warning(name: str, *, fails_check: bool = False, understates_load: bool = False) -> str:
    DEFINITIONS[name] = Code(name, True, "limits", fails_check, understates_load)
    return name


def _note(name: str, shown: Shown) -> str:
    DEFINITIONS[name] = Code(name, False, shown)
    return name


# The fleet may be smaller than was counted, or the load larger.
CAPACITY_AT_RISK = _warning("capacity-at-risk", fails_check=True)
EXISTING_NODES = _warning("existing-nodes", fails_check=True)
PARTIAL_PLAN = _warning("partial-plan", fails_check=True)
PARTIAL_CLUSTER = _warning("partial-cluster", fails_check=True)
SHARED_RESOURCE = _warning("shared-resource", fails_check=True)
BURSTABLE = _warning("burstable", fails_check=True)
PARTIAL_HISTORY = _warning("partial-history", fails_check=True, understates_load=True)
STALE_HISTORY = _warning("stale-history", fails_check=True, understates_load=True)
CAPPED_USAGE = _warning("capped-usage", fails_check=True, understates_load=True)
POOR_FIT = _warning("poor-fit", fails_check=True)
UNMEASURED_COST = _warning("unmeasured-cost", fails_check=True)
NO_EFFECT = _warning("no-effect", fails_check=True)
PERIOD_ENDED = _warning("period-ended", fails_check=True)

# These fail only under --strict.
EXTRAPOLATED = _warning("extrapolated")
SUBSTITUTED_FIGURE = _warning("substituted-figure")
BENCHMARK_EXCEEDED = _warning("benchmark-exceeded")
UNTESTED_SIZE = _warning("untested-size")
LONE_PEAK = _warning("lone-peak")
UNEXPLAINED_CPU = _warning("unexplained-cpu")
SCALE_DOWN_BLOCKED = _warning("scale-down-blocked")
NOT_PATCHED = _warning("not-patched")
SINGLE_POINT_OF_FAILURE = _warning("single-point-of-failure")
UNKNOWN_BANDWIDTH = _warning("unknown-bandwidth")
UNPRICED_MACHINES = _warning("unpriced-machines")

ASSUMED_INPUT = _note("assumed-input", "limits")
NOT_SIZED = _note("not-sized", "limits")
PERCENTILE = _note("percentile", "limits")
WEAK_SOURCE = _note("weak-source", "document")
NEWER_PROFILE = _note("newer-profile", "explain")
ASSUMED_PERIOD = _note("assumed-period", "engineers")
NOT_IN_PLAN = _note("not-in-plan", "engineers")
KEPT = _note("kept", "engineers")
AS_DEPLOYED = _note("as-deployed", "engineers")
STATED_UNUSED = _note("stated-unused", "engineers")
PROPOSAL_UNREAD = _note("proposal-unread", "engineers")
BY_TABLES = _note("by-tables", "explain")
SINGLETON = _note("singleton", "explain")

WARNINGS = [code for code in DEFINITIONS.values() if code.is_warning]
FAILING_WARNINGS = tuple(code.name for code in WARNINGS if code.fails_check)
UNDERSTATING_WARNINGS = tuple(code.name for code in WARNINGS if code.understates_load)
# What `accept` takes. The last is never raised, but a stored workload may accept it.
ACCEPTABLE = (*(code.name for code in WARNINGS), "containers-summed")


def where_note_is_shown(name: str) -> Shown:
    """A note that has a warning's code, or one that isn't defined here, waits behind --explain."""
    code = DEFINITIONS.get(name)
    return code.shown if code and not code.is_warning else "explain"
