"""Progress on a terminal, drawn by rich. Work that is soon done shows none, and so never loads rich for it."""

import sys
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from sizer.progress import Item, Track, untracked

if TYPE_CHECKING:
    from rich.status import Status

QUIET_SECONDS = 2


@contextmanager
def showing_progress(quiet_seconds: float | None = None) -> Iterator[Track]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield untracked
        return
    started = time.monotonic()
    status: Status | None = None

    def track(items: Collection[Item], doing: str) -> Iterator[Item]:
        nonlocal status
        for done, item in enumerate(items):
            if time.monotonic() - started >= (QUIET_SECONDS if quiet_seconds is None else quiet_seconds):
                text = f"{doing} {done:,} of {len(items):,}"
                status = status or stack.enter_context(_status(text))
                status.update(text)
            yield item

    with ExitStack() as stack:
        yield track


@contextmanager
def showing_status(doing: str) -> Iterator[None]:
    """For work that has no steps to count."""
    with ExitStack() as stack:
        if sys.stderr and sys.stderr.isatty():
            stack.enter_context(_status(doing))
        yield


def _status(text: str) -> "Status":
    from rich.console import Console

    return Console(stderr=True).status(text, spinner="line")
