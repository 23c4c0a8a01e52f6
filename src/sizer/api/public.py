"""The names that `import sizer` offers, but for `observe`."""

from sizer.api.check import check
from sizer.api.diff import diff
from sizer.api.forecast import forecast
from sizer.api.plan import plan
from sizer.errors import InputError, NoFitError, SizerError
from sizer.model.workload import Workload
from sizer.results import Check, Diff, Forecast, Observed, Plan
from sizer.workload.reader import load_workload

__all__ = [
    "Check", "Diff", "Forecast", "InputError", "NoFitError", "Observed", "Plan", "SizerError", "Workload",
    "check", "diff", "forecast", "load_workload", "plan",
]  # fmt: skip
