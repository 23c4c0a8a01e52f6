"""The command that reads history."""

import sys

import click

from sizer.cli import options
from sizer.cli.formats import needing
from sizer.cli.output import write
from sizer.cli.progress import showing_progress


@click.command()
@click.argument("workload", type=options.FILE)
@click.option("--prometheus", metavar="URL", help="The server; by default SIZER_PROMETHEUS_URL.")
@click.option("--window", metavar="TIME", help="How far back; 90d by default.")
@click.option("--until", metavar="TIME", help="The window's end, as 2026-03-04T09:00Z; now by default.")
@click.option("--step", metavar="TIME", help="The time between values; 5m by default.")
@options.profiles
def observe(
    workload: str, prometheus: str | None, window: str | None, until: str | None, step: str | None,
    folders: tuple[str, ...],
) -> None:  # fmt: skip
    """Read the load's history, from Prometheus or a CSV.

    It writes NAME.observed.yaml beside the workload, for the other commands to read. Credentials come from
    SIZER_PROMETHEUS_TOKEN, _TOKEN_FILE, _TENANT and _CA, or from user:password@ in the URL.

    \b
    Example:
      sizer observe workload.yaml --prometheus http://localhost:9090
    """
    from sizer.formats.observed import observed_table
    from sizer.profile.library import Library

    with needing("observe"):
        from sizer.operations.observe import observe
    with showing_progress(quiet_seconds=0) as track:
        library = Library(folders)
        result = observe(workload, library, prometheus=prometheus, window=window, until=until, step=step, track=track)
    write(observed_table(result, sys.stdout), None)
