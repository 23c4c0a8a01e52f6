"""A check as GitHub Actions annotations, each on the proposal's own line."""

from sizer.formats import phrases
from sizer.formats.format import Format
from sizer.quantity.display import printable
from sizer.results.check import Check, Location


class GithubFormat(Format):
    def check(self, result: Check) -> str:
        """One annotation for each failing role, since a step shows only ten."""
        lines = []
        for _, name, service in phrases.checked_services(result):
            for role, verdict in service.roles.items():
                if verdict.reconnect:
                    # A plain line, for the log. Its first word keeps a name from starting a command.
                    lines.append(printable(f"reconnect: {name}.{role}: {phrases.reconnect(verdict.reconnect)}"))
                if not verdict.ok:
                    lead = f"{name}.{role}: {phrases.judged(verdict.proposed)}"
                    message = "\n".join([lead, *phrases.why_it_fails(verdict)])
                    lines.append(
                        _annotation("error", verdict.location, title=f"{name}.{role} doesn't hold", message=message)
                    )
            for warning in service.unaccepted:
                level = "error" if result.strict else "warning"
                lines.append(
                    _annotation(level, service.location, title=f"{name}: {warning.code}", message=warning.message)
                )
        return "\n".join([*lines, phrases.check_summary(result)]) + "\n"


def _annotation(level: str, location: Location, *, title: str, message: str) -> str:
    properties = {"file": location.file, "line": location.line, "col": location.column, "title": title}
    listed = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
        if value is not None
    )
    return f"::{level} {listed}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
