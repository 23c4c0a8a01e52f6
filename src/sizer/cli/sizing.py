"""The commands that size things."""

import sys

import click

import sizer
from sizer import limits
from sizer.cli import options
from sizer.cli.output import protect, rendered, repeat_warnings, say, showing_progress, write
from sizer.errors import ProblemList, bad_input

NO = 1
Names = tuple[str, ...]


def _load_all(paths: Names, overrides: dict[str, str], folders: Names) -> list["sizer.Workload"]:
    workloads, problems = [], ProblemList()
    for path in paths:
        with problems.gathering():
            workloads.append(sizer.load_workload(path, overrides=overrides, profile_dirs=folders))
    problems.raise_any()
    return workloads


def _check_paths(inputs: tuple[str | None, ...], output: str | None) -> None:
    if inputs.count("-") > 1:
        raise click.UsageError("only one file can be read from stdin")
    protect(inputs, output)


@click.command()
@click.argument("workload", type=options.FILE)
@options.formats("json", "tfvars", "hcl", "markdown", "csv", "html")
@options.output
@click.option("--explain", is_flag=True, help="Show each formula with its numbers, and each figure's source.")
@options.strict
@options.overrides
@options.at
@options.scenario
@options.profiles
def plan(
    workload: str, format: str, output: str | None, explain: bool, strict: bool, overrides: dict[str, str],
    at: int | None, scenario: str | None, folders: Names,
) -> None:  # fmt: skip
    """Work out the fleet that a workload needs. `-` reads stdin.

    \b
    Example:
      sizer plan workload.yaml --set services.edge.inputs.tps=30k
      sizer plan workload.yaml --format tfvars -o sizing.auto.tfvars.json
    """
    if explain and format in ("tfvars", "hcl", "csv"):
        raise click.UsageError(f"{format} has no place for --explain; use table, json, markdown or html")
    _check_paths((workload,), output)
    with showing_progress():
        loaded = sizer.load_workload(workload, overrides=overrides, profile_dirs=folders)
        result = sizer.plan(loaded, at=at, scenario=scenario, explain=explain)
        shown = sizer.forecast(loaded, months=at, scenario=scenario, explain=True) if format == "html" else result
        text = rendered(shown, "plan", format, output)
    refused = [each.code for service in result.services.values() for each in service.unaccepted] if strict else []
    # Terraform would pick up a refused plan from its file, whatever the exit code.
    withheld = bool(refused) and output not in (None, "-")
    if not withheld:
        write(text, output)
    repeat_warnings(result.services.items(), format, output)
    if refused:
        kept = f"; {output} is left as it was" if withheld else ""
        say(f"--strict refuses {', '.join(dict.fromkeys(refused))}; a service's `accept:` lets a code through{kept}")
        sys.exit(NO)


@click.command()
@click.argument("workloads", nargs=-1, required=True, type=options.FILE)
@options.against
@click.option("--only", multiple=True, metavar="SERVICE", help="Judge only this service; may be repeated.")
@options.formats("json", "markdown", "github", "junit")
@options.output
@options.strict
@options.overrides
@options.at
@options.scenario
@options.profiles
def check(
    workloads: Names, against: str | None, only: Names, format: str, output: str | None, strict: bool,
    overrides: dict[str, str], at: int | None, scenario: str | None, folders: Names,
) -> None:  # fmt: skip
    """Judge a proposed fleet: exit 0 if it holds, 1 if not.

    \b
    Example:
      sizer check workload.yaml
      terraform show -json tfplan | sizer check workload.yaml --against -
    """
    _check_paths((*workloads, against), output)
    with showing_progress():
        loaded = _load_all(tuple(dict.fromkeys(workloads)), overrides, folders)
        result = sizer.check(loaded, against=against, only=only, at=at, scenario=scenario, strict=strict)
        text = rendered(result, "check", format, output)
    write(text, output)
    repeat_warnings((pair for each in result.workloads for pair in each.services.items()), format, output)
    sys.exit(0 if result.ok else NO)


@click.command()
@click.argument("old", type=options.FILE)
@click.argument("new", type=options.FILE)
@click.option("--max-increase", metavar="SHARE", help="Exit 1 if total vCPU or memory grows by more, such as 25%.")
@options.formats("json", "markdown")
@options.output
@options.profiles
def diff(old: str, new: str, max_increase: str | None, format: str, output: str | None, folders: Names) -> None:
    """Show what a change of workload does to the fleet.

    \b
    Example:
      git show main:workload.yaml | sizer diff - workload.yaml --max-increase 25%
    """
    _check_paths((old, new), output)
    with showing_progress():
        before, after = _load_all((old, new), {}, folders)
        result = sizer.diff(before, after, max_increase=max_increase)
        text = rendered(result, "diff", format, output)
    write(text, output)
    repeat_warnings(result.services.items(), format, output)
    sys.exit(0 if result.ok else NO)


@click.command()
@click.argument("workload", type=options.FILE)
@click.option(
    "--years", type=click.IntRange(0, limits.YEARS), metavar="N", help="How far; by default the growth period."
)
@options.against
@options.formats("json", "csv", "markdown", "html")
@options.output
@options.overrides
@options.scenario
@options.profiles
def forecast(
    workload: str, years: int | None, against: str | None, format: str, output: str | None,
    overrides: dict[str, str], scenario: str | None, folders: Names,
) -> None:  # fmt: skip
    """Show when the fleet must grow, and when today's runs out.

    \b
    Example:
      sizer forecast workload.yaml --years 3
      sizer forecast workload.yaml --format html -o forecast.html
    """
    _check_paths((workload, against), output)
    with showing_progress():
        loaded = sizer.load_workload(workload, overrides=overrides, profile_dirs=folders)
        months = None if years is None else 12 * years
        result = sizer.forecast(loaded, months=months, scenario=scenario, against=against, explain=format == "html")
        text = rendered(result, "forecast", format, output)
    write(text, output)
    repeat_warnings(result.final.services.items(), format, output)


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

    from sizer.reading.files import read_text

    expected = 'the query must be one JSON object of strings, such as {"workload": "workload.yaml"}'
    try:
        query = json.loads(read_text("-", limits.YAML_BYTES))
    except (ValueError, RecursionError):
        raise bad_input("<stdin>", expected) from None
    if not isinstance(query, dict) or query.get("workload", "-") == "-" or {*map(type, query.values())} != {str}:
        raise bad_input("<stdin>", expected)
    loaded = sizer.load_workload(query.pop("workload"), overrides=query, profile_dirs=folders)
    write(rendered(sizer.plan(loaded), "plan", "external", None), None)


COMMANDS = (plan, check, diff, forecast, external)
