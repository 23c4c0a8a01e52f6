"""What an output format does."""

from typing import TextIO

from sizer.progress import Track, untracked
from sizer.results import Check, Diff, Forecast, Plan


class Format:
    """Writes results as text. A format has a method for each command that its row of the table names.

    `stream` is where the text will go, or None for a file. One that `is_verbose` shows every step of the working.
    """

    # A format that charts the months before a plan is given the forecast that ends in it.
    charts_plans = False

    def __init__(self, stream: TextIO | None = None, track: Track = untracked, *, is_verbose: bool = False) -> None:
        self.stream = stream
        self.track = track
        self.is_verbose = is_verbose

    def plan(self, result: Plan) -> str:
        raise NotImplementedError

    def charted_plan(self, result: Forecast) -> str:
        raise NotImplementedError

    def check(self, result: Check) -> str:
        raise NotImplementedError

    def diff(self, result: Diff) -> str:
        raise NotImplementedError

    def forecast(self, result: Forecast) -> str:
        raise NotImplementedError
