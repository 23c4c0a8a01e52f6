"""`observe`: read each service's history, and write the observed file."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import NamedTuple

from sizer import limits
from sizer.deployed.mappings.types import read_resource_types
from sizer.errors import Diagnostics, InputError, Place, Problem, ProblemList, bad_input
from sizer.history import by_rules
from sizer.history.cadvisor import namespaces
from sizer.history.client import Server, connected
from sizer.history.export import read_export
from sizer.history.prometheus import Fetcher, ServerError, Window, fetch_history
from sizer.history.record import Data, Record, observed_text
from sizer.history.series import downsampled_peaks, usable
from sizer.limits import FORMAT_VERSION
from sizer.model.workload import BASE, Service, Workload
from sizer.profile.library import Library
from sizer.progress import Track, untracked
from sizer.reading import files
from sizer.reading.files import FilePath
from sizer.reading.validation import Problems
from sizer.results import Notice, Observed, ObservedSummary, ServiceObserved
from sizer.roles.summaries import blaming, observed_summary
from sizer.workload.document import WorkloadDocument, read_workload_document
from sizer.workload.histories import require_a_file
from sizer.workload.observed_file import ObservedFile, Request, digest_of_csv, observed_path, read_requests
from sizer.workload.reader import WorkloadReader
from sizer.workload.terms import dependents


def observe(
    workload: FilePath | Workload,
    *,
    prometheus: str | None = None,
    window: str | None = None,
    until: str | None = None,
    step: str | None = None,
    profile_dirs: Iterable[FilePath] = (),
    track: Track = untracked,
) -> Observed:
    """Read the history that a workload file asks for, and write the observed file beside it.

    The options are those of `sizer observe`. Any failure raises InputError. A service that fails keeps what the old
    file had for it, and the others are still written.
    """
    path, library = workload.path if isinstance(workload, Workload) else os.fspath(workload), Library(profile_dirs)
    asked_for = Window.given(window, until, step)
    document, requests = _requests(path, library)
    target, problems = observed_path(path), ProblemList()
    before = _seen_before(target, requests)
    records: dict[str, Record] = {}
    needs_server = not all(request.spec.csv for request in requests.values())
    with connected(prometheus) if needs_server else nullcontext() as server:
        sources = _Sources(document, requests, library, server, asked_for, track)
        for name, request in track(requests.items(), "observing"):
            with _costing_one_service(problems):
                records[name] = sources.record(request, before.get(name))
                if request.spec.csv and (window or until or step):
                    message = "a CSV's window is all its rows, whatever --window, --until and --step say"
                    records[name].diagnostics.note("window", message)
    for name in sorted(records.keys() & dependents(document.root, requests.keys() - records.keys())):
        message = f"{name} isn't observed, since its inputs follow from a service that failed"
        problems.extend([Problem(requests[name].node.key_place, message)])
        del records[name]

    def read_with(entries: dict[str, Data]) -> Workload:
        rest, text = _without(document, requests.keys() - records.keys()), observed_text(entries)
        return WorkloadReader(rest, library=library, problems=Problems(), observed_text=text).read()

    _complete(records, read_with, problems, track)
    fresh = {name: record.data() for name, record in records.items()}
    with problems.gathering():
        observed = read_with(fresh).services
    if problems and len(requests) == 1:
        problems.raise_any()
    _write(
        target, {name: fresh.get(name) or before[name].entry for name in requests if name in fresh or name in before}
    )
    if problems:
        written = f"it has new history for {len(fresh):,} of {len(requests):,} services"
        problems.add(Place(files.display_name(target)), written, "fix the errors above, and observe again")
        problems.raise_any()
    services = {name: _observed(observed[name], record, before.get(name)) for name, record in records.items()}
    return Observed(format_version=FORMAT_VERSION, path=files.display_name(target), services=services)


def _complete(
    records: dict[str, Record], read_with: Callable[[dict[str, Data]], Workload], problems: ProblemList, track: Track
) -> None:
    """Add what takes the workload's own rules, and drop any record for which that fails. One at least must be left."""
    services: dict[str, Service] = {}
    if records:
        with problems.gathering():
            services = read_with({name: record.data() for name, record in records.items()}).select(0, BASE)
    for name in track(list(records), "fitting"):
        record = records.pop(name)
        if name in services:
            with _costing_one_service(problems), blaming(services[name]):
                by_rules.complete(record, services[name])
                records[name] = record
    if not records:
        problems.raise_any()


def _write(path: str, entries: dict[str, Data]) -> None:
    if len(data := observed_text(entries).encode()) > limits.YAML_BYTES:
        raise bad_input(
            path, f"it would be over the limit of {limits.YAML_BYTES // limits.MIB} MiB", "split the workload"
        )
    files.write_atomically(path, data)


@contextmanager
def _costing_one_service(problems: ProblemList) -> Iterator[None]:
    """Keep a fault for later, unless it is the server's, so that the other services are still observed."""
    try:
        yield
    except ServerError:
        raise
    except InputError as error:
        problems.extend(error.problems)


class _Sources:
    """Where the services' histories come from. There is a `server` if any needs one."""

    def __init__(
        self, document: WorkloadDocument, requests: dict[str, Request], library: Library, server: Server | None,
        window: Window, track: Track,
    ) -> None:  # fmt: skip
        self.folder, self.server, self.window, self.track = document.folder, server, window, track
        of_pods = [request for request in requests.values() if request.spec.kubernetes]
        self.namespaces = namespaces(of_pods, read_resource_types(library)) if of_pods else {}

    def record(self, request: Request, before: "_Before | None") -> Record:
        diagnostics = Diagnostics()
        if request.spec.csv:
            series = read_export(request, self.folder, diagnostics)
        else:
            assert self.server is not None
            fetcher = Fetcher(self.server, self.window, request, diagnostics)
            namespace = self.namespaces.get(request.service)
            of_pods = namespace.usage(fetcher, self.track) if namespace else self.window.series({})
            series = fetch_history(fetcher, of_pods, self.track)
        record = Record(request, usable(series, request, diagnostics), diagnostics)
        if request.spec.csv:
            record.csv_digest = digest_of_csv(files.beside(self.folder, request.spec.csv))
        has_data = {*request.typed, *series.loads.keys() - series.absent}
        record.lost_inputs = [input for input in before.had_load if input not in has_data] if before else []
        return record


def _without(document: WorkloadDocument, failed: Collection[str]) -> WorkloadDocument:
    """The workload without these services and their dependents, and without its scenarios, which may name them."""
    if not failed:
        return document
    blocks, gone = dict(document.root.entries()), dependents(document.root, failed)
    blocks.pop("scenarios", None)
    for key in blocks.keys() & {"let", "services"}:
        blocks[key] = blocks[key].holding(entry for entry in blocks[key].entries() if entry[0] not in gone)
    root = document.root.holding(blocks.items())
    return document._replace(root=root, written=root)


def _requests(path: str, library: Library) -> tuple[WorkloadDocument, dict[str, Request]]:
    problems = Problems()
    document = read_workload_document(path, {}, problems)
    requests = read_requests(
        document.root, document.written, lambda service: document.profile_of(service, library, problems), problems
    )
    problems.raise_any()
    if not requests:
        advice = "give one `observe: {labels: {job: JOB}}`, or `observe: {csv: FILE}`"
        raise bad_input(document.root.at("services").key_place, "no service asks to be observed", advice)
    require_a_file(requests, path)
    return document, requests


class _Before(NamedTuple):
    """What the last observed file had for a service.

    `had_load` are the inputs that the last file had load for, or had already lost. `entry` is its text.
    """

    seen: ObservedSummary
    had_load: list[str]
    entry: Data


def _seen_before(path: str, requests: dict[str, Request]) -> dict[str, _Before]:
    """Whatever can still be read of the last file. One that is missing or damaged is what this command mends."""
    before = {}
    with suppress(InputError):
        file = ObservedFile(files.read_text(path, limits.YAML_BYTES), path)
        for name in requests.keys() & file.services.keys():
            with suppress(InputError):
                profile = requests[name].profile
                history = file.history(name, profile)
                sizing = [key for key, input in profile.inputs.items() if input.is_demand or input.is_per_node]
                loaded = [key for key, peak in history.highest.items() if peak.inputs[key] and key in sizing]
                lost = [key for key in file.services[name].lost_inputs if key in profile.inputs]
                entry = json.loads(json.dumps(file.root.at("services", name).value))  # as plain dicts and lists
                before[name] = _Before(observed_summary(history, profile), [*loaded, *lost], entry)
    return before


def _observed(service: Service, record: Record, before: _Before | None) -> ServiceObserved:
    assert service.history is not None
    return ServiceObserved(
        warnings=[Notice(warning.code, warning.message) for warning in service.history.warnings],
        notes=[Notice(note.code, note.message) for note in service.history.notes],
        accept=list(service.accept),
        seen=observed_summary(service.history, service.profile),
        before=before.seen if before else None,
        outlines={name: downsampled_peaks(record.series, values) for name, values in record.series.loads.items()},
    )
