"""A capacity planner that shows its calculation. The names in `__all__` are the public API."""

from typing import TYPE_CHECKING

__version__ = "4.0.0"

if TYPE_CHECKING:
    from sizer.api.observe import observe
    from sizer.api.public import (
        Check,
        Diff,
        Forecast,
        InputError,
        NoFitError,
        Observed,
        Plan,
        SizerError,
        Workload,
        check,
        diff,
        forecast,
        load_workload,
        plan,
    )  # fmt: skip

__all__ = [
    "Check", "Diff", "Forecast", "InputError", "NoFitError", "Observed", "Plan", "SizerError", "Workload",
    "check", "diff", "forecast", "load_workload", "observe", "plan",
]  # fmt: skip

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Imported on first use, so that `sizer --help` doesn't pay for pydantic.
        if name not in __all__:
            raise AttributeError(f"module 'sizer' has no attribute {name!r}")
        if name == "observe":  # it needs an extra that may not be installed
            from sizer.api.observe import observe

            return observe
        from sizer.api import public

        return getattr(public, name)
