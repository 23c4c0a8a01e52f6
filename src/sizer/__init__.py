"""A capacity planner that shows its calculation. The names in `__all__` are the public API."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "3.0.0"

if TYPE_CHECKING:
    from sizer.api.check import check
    from sizer.api.diff import diff
    from sizer.api.forecast import forecast
    from sizer.api.observe import observe
    from sizer.api.plan import plan
    from sizer.errors import InputError, NoFitError, SizerError
    from sizer.model.workload import Workload
    from sizer.results import Check, Diff, Forecast, Observed, Plan
    from sizer.workload.reader import load_workload

__all__ = [
    "Check", "Diff", "Forecast", "InputError", "NoFitError", "Observed", "Plan", "SizerError", "Workload",
    "check", "diff", "forecast", "load_workload", "observe", "plan",
]  # fmt: skip

_HOMES = {
    **dict.fromkeys(("Check", "Diff", "Forecast", "Observed", "Plan"), "results"),
    **dict.fromkeys(("InputError", "NoFitError", "SizerError"), "errors"),
    **{name: f"api.{name}" for name in ("check", "diff", "forecast", "observe", "plan")},
    "Workload": "model.workload",
    "load_workload": "workload.reader",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Imported on first use, so that `sizer --help` doesn't pay for pydantic.
        if name not in __all__:
            raise AttributeError(f"module 'sizer' has no attribute {name!r}")
        return getattr(import_module(f"sizer.{_HOMES[name]}"), name)
