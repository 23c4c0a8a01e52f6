"""Each observed service's history, from the observed file. One that no longer fits the workload is refused."""

import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from sizer import limits
from sizer.errors import InputError, Problem, ProblemList, bad_input
from sizer.model.history import History
from sizer.reading import files
from sizer.reading.nodes import Node
from sizer.workload.observed_file import MadeFromSpec, ObservedFile, observed_path
from sizer.workload.requests import Request, digest_of_csv


class Peak(str):
    """An observed input's peak, which stands in the document as if it were typed. So formulas can name it."""


class Histories:
    """`text` stands in for the observed file. Any fault is an InputError that gives the command to run."""

    def __init__(self, requests: Mapping[str, Request], workload: str, text: str | None = None) -> None:
        self.requests = requests
        self.workload = workload
        self.of: dict[str, History] = {}
        self._digests: dict[Path, str] = {}
        if not requests:
            return
        require_a_file(requests, workload)
        self.path = observed_path(workload)
        self.name = files.display_name(self.path)
        with self.advising():
            if text is None and not os.path.exists(self.path):  # noqa: PTH110 (Path.exists raises on an overlong name)
                first = next(iter(requests.values()))
                raise bad_input(first.node.key_place, f"{first.service} is not observed yet: there is no {self.name}")
            self.file = ObservedFile(text or files.read_text(self.path, limits.YAML_BYTES), self.name)
            problems = ProblemList()
            for name, request in requests.items():
                with problems.gathering():
                    self._require_fresh(request)
                    self.of[name] = self.file.history(name, request.profile)
            problems.raise_any()

    @contextmanager
    def advising(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            advice = f"run `sizer observe {shlex.quote(files.display_name(self.workload))}`"
            raise InputError(Problem(place, f"{message}; {advice}") for place, message in error.problems) from None

    def stale(self, request: Request, cause: str) -> InputError:
        return bad_input(request.node.key_place, f"{self.name} is out of date for {request.service}, since {cause}")

    def made_from(self, service: str) -> MadeFromSpec:
        return self.file.services[service].made_from

    def _require_fresh(self, request: Request) -> None:
        if request.service not in self.file.services:
            raise self.stale(request, "it doesn't have that service")
        before = self.made_from(request.service)
        if before.profile != request.profile.name:
            raise self.stale(request, f"it was made for the profile {before.profile}")
        if before.observe != request.digest:
            raise self.stale(request, "its `observe` block has changed")
        if before.csv and request.spec.csv:
            path = files.beside(Path(self.workload).parent, request.spec.csv)
            if path not in self._digests:
                self._digests[path] = digest_of_csv(path) if os.path.isfile(path) else before.csv  # noqa: PTH113
            if self._digests[path] != before.csv:
                raise self.stale(request, f"{path.name} has changed")
        if changed := sorted(set(before.typed) ^ set(request.typed)):
            raise self.stale(request, f"which inputs are typed has changed ({', '.join(changed)})")

    def with_peaks(self, root: Node) -> Node:
        """The document, with the peak of each observed input that it doesn't give."""
        if not self.of:
            return root
        services = root.at("services")
        entries = [(name, self._with_peaks(name, node)) for name, node in services.entries()]
        return root.holding([*root.entries(), ("services", services.holding(entries))])

    def _with_peaks(self, name: str, service: Node) -> Node:
        inputs = service.at("inputs")
        if name not in self.of or not isinstance(inputs.value or {}, dict):
            return service
        history, peaks = self.of[name], []
        for input, moment in history.peaks.items():
            text = self.file.services[name].moments[history.moments.index(moment)].inputs[input]
            peaks.append((input, Node(Peak(text), service.at("observe").spot)))
        return service.holding([*service.entries(), ("inputs", inputs.holding([*peaks, *inputs.entries()]))])


def require_a_file(requests: Mapping[str, Request], workload: str) -> None:
    if workload == files.STDIN:
        cause = "a workload on stdin can't use `observe`, since the observed file is found beside it"
        raise bad_input(next(iter(requests.values())).node.key_place, f"{cause}; pass the workload's path")
