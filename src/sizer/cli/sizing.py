"""The commands that size things."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

import click

from sizer import limits
from sizer.cli import options
from sizer.cli.options import needing
from sizer.cli.output import Destination, say, show, showing_progress, write
from sizer.errors import ProblemList, bad_input
from sizer.progress import Track, untracked

if TYPE_CHECKING:
    from sizer.model.workload import Workload

NO = 1
Names = tuple[str, ...]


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
    from sizer.formats.changes import observed_report

    with needing("observe"):
        from sizer.api.observe import observe
    with showing_progress(quiet_seconds=0) as track:
        result = observe(
            workload, prometheus=prometheus, window=window, until=until, step=step, profile_dirs=folders, track=track
        )
    show(observed_report(result))


def _load(paths: Iterable[str], overrides: dict[str, str], folders: Names, *, track: Track) -> list["Workload"]:
    """Load the workloads, and report the faults of all the files together."""
    from sizer.profile.library import Library
    from sizer.workload.reader import load_workload

    workloads, problems, library = [], ProblemList(), Library(folders)
    for path in paths:
        with problems.gathering():
            workloads.append(load_workload(path, overrides=overrides, profile_dirs=library, track=track))
    problems.raise_any()
    return workloads


def _load_arguments(
    command: Literal["plan", "check"], words: Names, overrides: dict[str, str], folders: Names, *, track: Track,
    needs_fleet: bool = False,
) -> list["Workload"]:  # fmt: skip
    """Load the workloads that a command's arguments name, or the one that they spell out after a profile."""
    from sizer.cli.arguments import Arguments, names_a_profile
    from sizer.profile.library import Library

    library = Library(folders)
    if names_a_profile(words, library):
        return [Arguments(command, words, library).load(overrides, needs_fleet=needs_fleet)]
    if command == "plan" and len(words) > 1:
        raise click.UsageError("give one workload, or a profile and then KEY=VALUE for each of its inputs")
    return _load(dict.fromkeys(words), overrides, folders, track=track)


def _require_one_stdin(*inputs: str) -> None:
    if inputs.count("-") > 1:
        raise click.UsageError("only one file can be read from stdin")


@click.command()
@options.words("WORKLOAD | PROFILE KEY=VALUE...")
@options.against
@options.formats("plan")
@options.output
@options.only
@options.explain
@click.option("--verbose", is_flag=True, help="Explain, and then show every formula and figure.")
@options.strict
@options.overrides
@options.at
@options.scenario
@options.profiles
def plan(
    words: Names, against: Names, format: str | None, output: str | None, only: Names, explain: bool, verbose: bool,
    strict: bool, overrides: dict[str, str], at: int | None, scenario: str | None, folders: Names,
) -> None:  # fmt: skip
    """Work out the fleet that a workload needs. `-` reads stdin.

    \b
    Example:
      sizer plan PROFILE tps=20k zones=2
      sizer plan workload.yaml --set services.edge.inputs.tps=30k
      sizer plan workload.yaml --against running.yaml
      sizer plan workload.yaml -o sizing.auto.tfvars.json
    """
    from sizer.api.plan import plan

    _require_one_stdin(*words, *against)
    explain |= verbose
    destination = Destination("plan", format, output, explain=explain)
    if only and destination.name in ("tfvars", "hcl"):
        raise click.UsageError("with --only, Terraform would remove the other services; leave it out")
    with showing_progress() as track:
        [loaded] = _load_arguments("plan", words, overrides, folders, track=track)
        result = plan(
            loaded,
            against=against,
            at=at,
            scenario=scenario,
            only=only,
            explain=explain,
            patches=destination.name == "kubernetes",
            helm=destination.name == "helm",
            track=track,
        )
    refused = [warning.code for _, noticed in result.noticed for warning in noticed.unaccepted if strict]
    # Terraform would pick up a refused plan from its file, whatever the exit code.
    withheld = refused and destination.path
    if not withheld:
        destination.send(result, explain + verbose)
    destination.repeat_warnings(result.noticed)
    if refused:
        kept = f"; {output} is left as it was" if withheld else ""
        say(f"--strict refuses {', '.join(dict.fromkeys(refused))}; a service's `accept:` lets a code through{kept}")
        sys.exit(NO)


@click.command()
@options.words("WORKLOAD... | PROFILE KEY=VALUE...")
@options.against
@options.only
@options.explain
@options.formats("check")
@options.output
@options.strict
@click.option("--assume-nothing", is_flag=True, help="Exit 1 if the zones, hosts, disk or NIC speed can't be verified.")
@click.option("--max-age", metavar="TIME", help="Exit 1 if an observed history ended longer ago, such as 30d.")
@click.option("--baseline", type=options.FILE, metavar="FILE", help="An earlier check's JSON; its failures are known.")
@options.overrides
@options.at
@options.scenario
@options.profiles
def check(
    words: Names, against: Names, only: Names, explain: bool, format: str | None, output: str | None, strict: bool,
    assume_nothing: bool, max_age: str | None, overrides: dict[str, str], at: int | None, scenario: str | None,
    folders: Names, baseline: str | None,
) -> None:  # fmt: skip
    """Exit 1 if the proposed nodes can't carry the future load.

    \b
    Example:
      sizer check PROFILE tps=20k nodes=4 vcpu=8 memory=16GiB
      sizer check workload.yaml
      terraform show -json tfplan | sizer check workload.yaml --against -
      helm template ./chart | sizer check workload.yaml --against -
    """
    from sizer.api.check import check

    _require_one_stdin(*words, *against, baseline or "")
    destination = Destination("check", format, output, explain=explain)
    with showing_progress() as track:
        loaded = _load_arguments("check", words, overrides, folders, track=track, needs_fleet=not against)
        result = check(
            loaded,
            against=against,
            only=only,
            at=at,
            scenario=scenario,
            strict=strict,
            assume_nothing=assume_nothing,
            max_age=max_age,
            baseline=baseline,
            explain=explain,
            track=track,
        )
    destination.send(result, explain)
    destination.repeat_warnings(entry for checked in result.workloads for entry in checked.noticed)
    sys.exit(0 if result.ok else NO)


@click.command()
@click.argument("old", type=options.FILE)
@click.argument("new", type=options.FILE)
@click.option("--max-increase", metavar="SHARE", help="Exit 1 if total vCPU or memory grows by more, such as 25%.")
@click.option("--max-decrease", metavar="SHARE", help="Exit 1 if total vCPU or memory falls by more, such as 20%.")
@options.formats("diff")
@options.output
@options.profiles
def diff(
    old: str,
    new: str,
    max_increase: str | None,
    max_decrease: str | None,
    format: str | None,
    output: str | None,
    folders: Names,
) -> None:
    """Show what a change of workload does to the fleet.

    \b
    Example:
      git show main:workload.yaml | sizer diff - workload.yaml --max-increase 25%
    """
    from sizer.api.diff import diff

    _require_one_stdin(old, new)
    destination = Destination("diff", format, output)
    with showing_progress() as track:
        before, after = _load([old, new], {}, folders, track=track)
        result = diff(before, after, max_increase=max_increase, max_decrease=max_decrease, track=track)
    destination.send(result)
    destination.repeat_warnings(result.services.items())
    sys.exit(0 if result.ok else NO)


@click.command()
@click.argument("workload", type=options.FILE)
@click.option(
    "--years", type=click.IntRange(0, limits.YEARS), metavar="N", help="How far; by default the growth period."
)
@options.against
@options.only
@options.explain
@options.formats("forecast")
@options.output
@options.overrides
@options.scenario
@options.profiles
def forecast(
    workload: str, years: int | None, against: Names, only: Names, explain: bool, format: str | None,
    output: str | None, overrides: dict[str, str], scenario: str | None, folders: Names,
) -> None:  # fmt: skip
    """Show when the fleet must grow, and when today's runs out.

    \b
    Example:
      sizer forecast workload.yaml --years 3
      sizer forecast workload.yaml -o forecast.html
    """
    from sizer.api.forecast import forecast

    _require_one_stdin(workload, *against)
    destination = Destination("forecast", format, output, explain=explain)
    with showing_progress() as track:
        [loaded] = _load([workload], overrides, folders, track=track)
        months = None if years is None else 12 * years
        result = forecast(
            loaded, months=months, scenario=scenario, against=against, only=only, explain=explain, track=track
        )
    destination.send(result, explain)
    destination.repeat_warnings(result.final.noticed)


@click.command()
@options.profiles
def external(folders: Names) -> None:
    """Answer Terraform's `external` data source.

    The query has `workload`, a path; any other key is a path for --set.

    \b
    Example:
      echo '{"workload": "workload.yaml"}' | sizer external
    """
    import json

    from sizer.api.plan import plan
    from sizer.formats.terraform import external
    from sizer.reading.files import read_text

    expected = 'the query must be one JSON object of strings, such as {"workload": "workload.yaml"}'
    try:
        query = json.loads(read_text("-", limits.YAML_BYTES))
    except (ValueError, RecursionError):
        raise bad_input("<stdin>", expected) from None
    if not isinstance(query, dict) or query.get("workload", "-") == "-" or {*map(type, query.values())} != {str}:
        raise bad_input("<stdin>", expected)
    [loaded] = _load([query.pop("workload")], query, folders, track=untracked)
    write(external(plan(loaded)), None)


COMMANDS = (plan, check, diff, forecast, external, observe)
