"""A capacity planner that shows its working. The names in `__all__` are the public API."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "1.1.0"

if TYPE_CHECKING:
    from sizer.api import check, diff, forecast, load_workload, observe, plan
    from sizer.errors import InputError, NoFitError, SizerError
    from sizer.model.workload import Workload
    from sizer.results.check import Check
    from sizer.results.diff import Diff
    from sizer.results.forecast import Forecast
    from sizer.results.observed import Observed
    from sizer.results.plan import Plan

__all__ = [
    "Check", "Diff", "Forecast", "InputError", "NoFitError", "Observed", "Plan", "SizerError", "Workload",
    "check", "diff", "forecast", "load_workload", "observe", "plan",
]  # fmt: skip

_HOMES = {
    "Check": "results.check",
    "Diff": "results.diff",
    "Forecast": "results.forecast",
    "Observed": "results.observed",
    "Plan": "results.plan",
    "Workload": "model.workload",
    "InputError": "errors",
    "NoFitError": "errors",
    "SizerError": "errors",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Imported on first use, so that `sizer --help` doesn't pay for pydantic.
        if name not in __all__:
            raise AttributeError(f"module 'sizer' has no attribute {name!r}")
        return getattr(import_module(f"sizer.{_HOMES.get(name, 'api')}"), name)
