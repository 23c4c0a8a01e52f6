"""The `sizer` command. Commands import what they need when they run, so that each starts quickly."""

import gc
import os
import sys


def main() -> None:
    # One short run builds many objects and frees none; collecting them, here or at exit, only costs time.
    gc.disable()
    # Looking for plugins reads every installed package's metadata, and sizer's models want none.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    try:
        from sizer.cli.app import app

        app(prog_name="sizer")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()
