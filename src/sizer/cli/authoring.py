"""The commands that help to write workloads and profiles."""

import sys
from typing import TYPE_CHECKING

import click

from sizer.cli import options
from sizer.cli.options import needing
from sizer.cli.output import say, showing_status, write
from sizer.cli.output import show as draw

if TYPE_CHECKING:
    from sizer.profile.library import Library

Names = tuple[str, ...]


def _library(folders: Names) -> "Library":
    from sizer.profile.library import Library

    return Library(folders)


def _profile_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [name for name in _library(context.params.get("folders") or ()).names if name.startswith(typed)]


@click.command()
@click.argument("names", metavar="[PROFILE... | PROFILE KEY=VALUE...]", nargs=-1, shell_complete=options.complete_words)
@click.option(
    "--from",
    "manifests",
    type=options.FILE,
    metavar="FILE",
    help="Make a service of each workload in these Kubernetes manifests.",
)
@options.profiles
def init(names: Names, manifests: str | None, folders: Names) -> None:
    """Print a commented workload to start from.

    \b
    Example:
      sizer init PROFILE > workload.yaml
      sizer init PROFILE tps=20k > workload.yaml
      kubectl get deploy,sts,hpa -o yaml | sizer init --from - > workload.yaml
    """
    from sizer.cli.arguments import Arguments, has_values
    from sizer.deployed.kubernetes.discovery import discover
    from sizer.formats.starter import from_document, from_manifests, starter
    from sizer.workload.platform import platform_files, read_platform

    if bool(names) == bool(manifests):
        raise click.UsageError("give either a PROFILE or --from FILE; `sizer profiles` lists the profiles")
    library = _library(folders)
    if manifests:
        platforms = [read_platform(path) for _, path in sorted(platform_files(library).items())]
        write(from_manifests(discover(manifests, library, platforms)), None)
    elif has_values(names):
        arguments = Arguments("init", names, library)
        arguments.load({})  # a bad value is reported now, and not by the next command
        write(from_document(arguments.document()), None)
    else:
        write(starter({name: library.load(name) for name in names}), None)


@click.group(invoke_without_command=True)
@options.profiles
@click.pass_context
def profiles(context: click.Context, folders: Names) -> None:
    """List, show and test products' profiles.

    \b
    Example:
      sizer profiles show PROFILE
    """
    context.obj = folders
    if context.invoked_subcommand is None:
        context.invoke(list_profiles, folders=folders)


@profiles.command("list")
@options.profiles
def list_profiles(folders: Names) -> None:
    """List the profiles, with the age of their figures.

    \b
    Example:
      sizer profiles list --profiles ./our-profiles
    """
    from sizer.formats.profiles import listing

    library = _library(folders)
    draw(listing({name: library.load(name) for name in library.names}))


@profiles.command()
@click.argument("name", metavar="NAME_OR_PATH", shell_complete=_profile_names)
@options.profiles
def show(name: str, folders: Names) -> None:
    """Show a product's inputs, figures, rules and sources.

    \b
    Example:
      sizer profiles show my-api.yaml
    """
    from sizer.formats.profiles import reference

    draw(reference(_library(folders).load(name)))


@profiles.command()
@click.argument("names", metavar="[NAME_OR_PATH]...", nargs=-1, shell_complete=_profile_names)
@options.profiles
def test(names: Names, folders: Names) -> None:
    """Run profiles' own examples: exit 1 if one fails, or a profile has none.

    \b
    Example:
      sizer profiles test my-api.yaml
    """
    from sizer.api.examples import run_examples
    from sizer.formats.profiles import outcomes

    library = _library(folders)
    results = {name: run_examples(library.load(name), library) for name in names or library.names}
    draw(outcomes(results))
    is_tested = all(results.values())
    has_faults = any(outcome.faults for examples in results.values() for outcome in examples)
    sys.exit(0 if is_tested and not has_faults else 1)


@click.command()
@click.argument("kind", type=click.Choice(["workload", "profile", "plan", "check", "diff", "forecast"]))
@options.output
@options.profiles
def schema(kind: str, output: str | None, folders: Names) -> None:
    """Print a JSON Schema, for an editor or a validator.

    \b
    Example:
      sizer schema workload -o workload.schema.json
    """
    from sizer.api.schemas import schema_of
    from sizer.formats.data import dumps

    write(dumps(schema_of(kind, _library(folders))), output)


@click.command()
@click.argument("csv", type=options.FILE)
@click.option("--name", help="The profile's name; by default the file's.")
@options.output
@click.option("--demand", "demands", multiple=True, metavar="COLUMN", help="Fit only this column; may be repeated.")
@click.option("--cpu", metavar="COLUMN", help="The column of the CPU that was used.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="Leave a column out; may be repeated.")
@click.option("--vcpu", type=click.IntRange(1, 4096), metavar="N", help="The node's vCPU, if no column has it.")
@click.option("--memory", metavar="SIZE", help="The memory that a node needs, if no column has it.")
@click.option("--tested-on", metavar="TEXT", help="The hardware and software that were measured.")
@click.option("--year", type=click.IntRange(1950, 9999), metavar="YEAR", help="When they were measured.")
def calibrate(
    csv: str, name: str | None, output: str | None, demands: Names, cpu: str | None, ignore: Names, vcpu: int | None,
    memory: str | None, tested_on: str | None, year: int | None,
) -> None:  # fmt: skip
    """Fit a profile to your own measurements.

    Each row is one node under one load: `busy_vcpu` (or `CPU %` with --vcpu), and a column for each kind
    of demand with its unit, such as `Requests/s`. A COLUMN may be followed by its unit: 'calls (/s)'.
    The report goes to stderr.

    \b
    Example:
      sizer calibrate load-test.csv --name my-api -o my-api.yaml
    """
    with showing_status("fitting"):
        with needing("observe"):
            from sizer.calibrate import calibrated_profile, calibration, load_test

        about = calibrated_profile.About.given(csv, name=name, memory=memory, tested_on=tested_on, year=year)
        fit = calibration.fit(load_test.read_measurements(csv, load_test.Wanted(demands, cpu, ignore), vcpu))
        text = calibrated_profile.profile_text(fit, about)
    write(text, output)
    say(*calibrated_profile.report(fit, about))


COMMANDS = (init, profiles, schema, calibrate)
