"""`observe`: read each service's history, and write the observed file."""

import os
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import NamedTuple

from sizer import limits
from sizer.errors import Diagnostics, InputError, bad_input
from sizer.limits import FORMAT_VERSION
from sizer.loading.profile.library import Library
from sizer.loading.workload.document import Document, read_workload_document
from sizer.loading.workload.histories import require_a_file
from sizer.loading.workload.observed_file import ObservedFile, Request, digest_of_csv, observed_path, read_requests
from sizer.loading.workload.reader import WorkloadReader
from sizer.measurements import by_rules
from sizer.measurements.client import Server, connected
from sizer.measurements.export import read_export
from sizer.measurements.prometheus import Window, fetch_history
from sizer.measurements.record import Record, observed_text
from sizer.measurements.series import downsampled_peaks, usable
from sizer.model.workload import BASE, Service, Workload
from sizer.operations.summaries import blaming, observed_summary
from sizer.progress import Track, untracked
from sizer.reading import files
from sizer.reading.files import FilePath
from sizer.reading.validation import Problems
from sizer.results import Notice, Observed, ObservedSummary, ServiceObserved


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

    The options are those of `sizer observe`. Any failure raises InputError, and leaves the old file as it was.
    """
    path, library = workload.path if isinstance(workload, Workload) else os.fspath(workload), Library(profile_dirs)
    asked_for = Window.given(window, until, step)
    document, requests = _requests(path, library)
    records, target = {}, observed_path(path)
    before = _seen_before(target, requests)
    with ExitStack() as stack:
        server: Server | None = None
        for name, request in track(requests.items(), "observing"):
            diagnostics = Diagnostics()
            if request.spec.csv:
                series = read_export(request, document.folder, diagnostics)
                if window or until or step:
                    diagnostics.note(
                        "window", "a CSV's window is all its rows, whatever --window, --until and --step say"
                    )
            else:
                server = server or stack.enter_context(connected(prometheus))
                series = fetch_history(request, server, asked_for, diagnostics=diagnostics, track=track)
            record = records[name] = Record(request, usable(series, request, diagnostics), diagnostics)
            if request.spec.csv:
                record.csv_digest = digest_of_csv(files.beside(document.folder, request.spec.csv))
            had_load = before[name].had_load if name in before else []
            has_data = {*request.typed, *series.loads.keys() - series.absent}
            record.lost_inputs = [input for input in had_load if input not in has_data]

    def read_with(text: str) -> Workload:
        return WorkloadReader(document, library=library, problems=Problems(), observed_text=text).read()

    with_peaks = read_with(observed_text(records)).select(0, BASE)
    for name, record in track(records.items(), "weighing"):
        with blaming(service := with_peaks[name]):
            by_rules.complete(record, service)
    text = observed_text(records)
    observed = read_with(text).services
    if len(text.encode()) > limits.YAML_BYTES:
        raise bad_input(
            target, f"it would be over the limit of {limits.YAML_BYTES // limits.MIB} MiB; split the workload"
        )
    files.write_atomically(target, text.encode())
    services = {name: _observed(observed[name], record, before.get(name)) for name, record in records.items()}
    return Observed(format_version=FORMAT_VERSION, path=files.display_name(target), services=services)


def _requests(path: str, library: Library) -> tuple[Document, dict[str, Request]]:
    problems = Problems()
    document = read_workload_document(path, {}, problems)
    requests = read_requests(
        document.root, document.written, lambda service: document.profile_of(service, library, problems), problems
    )
    problems.raise_any()
    if not requests:
        advice = "give one `observe: {labels: {job: JOB}}`, or `observe: {csv: FILE}`"
        raise bad_input(document.root.at("services").key_place, f"no service asks to be observed; {advice}")
    require_a_file(requests, path)
    return document, requests


class _Before(NamedTuple):
    """`had_load` are the demands that the last file had load for, or had already lost."""

    seen: ObservedSummary
    had_load: list[str]


def _seen_before(path: str, requests: dict[str, Request]) -> dict[str, _Before]:
    """Whatever can still be read of the last file. One that is missing or damaged is what this command mends."""
    before = {}
    with suppress(InputError):
        file = ObservedFile(files.read_text(path, limits.YAML_BYTES), path)
        for name in requests.keys() & file.services.keys():
            with suppress(InputError):
                profile = requests[name].profile
                history = file.history(name, profile)
                loaded = [
                    key for key, peak in history.highest.items() if peak.inputs[key] and profile.inputs[key].is_demand
                ]
                lost = [key for key in file.services[name].lost_inputs if key in profile.inputs]
                before[name] = _Before(observed_summary(history, profile), [*loaded, *lost])
    return before


def _observed(service: Service, record: Record, before: _Before | None) -> ServiceObserved:
    assert service.history is not None
    return ServiceObserved(
        warnings=[Notice(one.code, one.message) for one in service.history.warnings],
        notes=[Notice(one.code, one.message) for one in service.history.notes],
        accept=list(service.accept),
        seen=observed_summary(service.history, service.profile),
        before=before.seen if before else None,
        outlines={name: downsampled_peaks(record.series, values) for name, values in record.series.loads.items()},
    )
