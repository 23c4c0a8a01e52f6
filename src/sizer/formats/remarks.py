"""What a report says after its answer: the warnings, the notes and the inputs that were left out."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace

from sizer.codes import Shown, where_note_is_shown
from sizer.formats.blocks import Block, Detail, Gap, Heading, Items, Section, Text
from sizer.formats.phrases import once, sentence, where
from sizer.quantity import display
from sizer.results import (
    Failure,
    Notice,
    Noticed,
    ServiceCheck,
    ServicePlan,
)

Named = Sequence[tuple[str, Noticed]]  # services and pools


def message(holder: Noticed, notice: Notice) -> str:
    """Return a warning or a note. In a plan, one about a role starts with what the vendor calls its nodes."""
    role = holder.roles.get(notice.role or "") if isinstance(holder, ServicePlan) else None
    if role is None or not notice.message.startswith(f"{notice.role}: "):
        return notice.message
    return display.plural(role.node_name) + notice.message.removeprefix(str(notice.role))


def warning(notice: Notice) -> str:
    return f"{notice.message} [{notice.code}]"


def failing_warnings(warned: Sequence[Failure], holder: str) -> list[str]:
    codes = ", ".join(dict.fromkeys(failure.constraint for failure in warned))
    fix = [f"Fix: remove the cause; or give the {holder} `accept: [{codes}]`."] if warned else []
    return [*(f"{where(failure)}{failure.message} [{failure.constraint}]" for failure in warned), *fix]


def labelled(label: str, found: Iterable[tuple[str, Notice]], everyone: int) -> Section:
    """Return a section that has each warning once, with the names that have it."""
    pairs = list(found)
    texts = [
        Text(f"{label}: {text}", "warning", code)
        for code in dict.fromkeys(notice.code for _, notice in pairs)
        for text in once(((name, notice.message) for name, notice in pairs if notice.code == code), everyone)
    ]
    return Section("limits", texts)


def warnings(named: Named, without: Container[str] = ()) -> Iterator[Block]:
    """Yield the warnings. Those whose codes are `without` are left out, unless they are accepted."""
    for is_accepted, label in ((False, "Warning"), (True, "Warning (accepted)")):
        found = (
            (name, replace(warning, message=message(holder, warning)))
            for name, holder in named
            for warning in holder.warnings
            if (warning.code in holder.accept) == is_accepted and (is_accepted or warning.code not in without)
        )
        yield labelled(label, found, len(named))


def footer(named: Named, detail: Detail, lead: str = "") -> Iterator[Block]:
    """What was left out, and the notes. Unless they are asked for, most notes are only counted."""

    def notes(shown: Shown) -> list[str]:
        every = [
            (name, replace(note, message=message(holder, note))) for name, holder in named for note in holder.notes
        ]
        return once(
            ((name, note.message) for name, note in every if where_note_is_shown(note.code) == shown), len(named)
        )

    def sentences(texts: list[str]) -> list[Block]:
        return [Text(f"{text}." if len(named) > 1 else sentence(text)) for text in texts]

    loads = [(name, service.load) for name, service in named if isinstance(service, ServicePlan | ServiceCheck)]
    zeros = [(name, [key for key in load.left_out if key not in load.assumed]) for name, load in loads if load]
    if lines := once(((name, ", ".join(keys)) for name, keys in zeros if keys), len(loads)):
        text = f"Not given, so counted as zero: {'; '.join(lines[:3])}{'; and more' if lines[3:] else ''}."
        yield Section("limits", [Text(text)])
    yield Section("limits", sentences(notes("limits")))
    yield Section("document", [Section("limits", sentences(notes("document")))])
    yield Section("engineers", sentences(notes("engineers")))
    others = notes("document") + notes("explain")
    if not detail:
        count = f"the calculation and {display.counted(len(others), 'note')}" if others else "the calculation"
        yield Section("engineers", [Text(f"{lead}For {count}, see --explain.", "quiet")])
    elif others:
        yield Section("engineers", [Gap(), Heading("Defaults, assumptions and notes"), Items(others)])


def age_of_figures(services: Iterable[ServicePlan]) -> str:
    years = sorted({year for service in services for year in re.findall("[0-9]{4}", service.profile_years)})
    return f"Benchmarks from {' to '.join(dict.fromkeys([years[0], years[-1]]))}. " if years else ""
