"""A bundled profile isn't the user's to mend. Where a workload's numbers break its formulas, the workload is blamed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sizer.errors import InputError, Problem
from sizer.model.workload import Service
from sizer.profile.library import BUNDLED


@contextmanager
def blaming(service: Service) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(_moved(problem, service) for problem in error.problems) from None


def _moved(problem: Problem, service: Service) -> Problem:
    if Path(problem.place.file).parent != BUNDLED:
        return problem
    cause = (
        f"the inputs of {service.name}, grown and scaled, are too extreme to size: {problem.message.partition(';')[0]}"
    )
    return Problem(service.place, f"{cause}; check their amounts and units")
