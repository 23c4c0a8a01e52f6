"""The `sizer` command. Commands import what they need when they run, so that each starts quickly."""

import gc
import sys


def main() -> None:
    # A run builds many objects and frees few; looking for garbage often, or at exit, only costs time.
    gc.set_threshold(1_000_000, 100)
    try:
        from sizer.cli.app import app

        app(prog_name="sizer")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()
