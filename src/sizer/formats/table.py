"""Results for a person at a terminal."""

from collections import Counter

from sizer.formats import phrases
from sizer.formats.page import Look, Page
from sizer.results.check import Check
from sizer.results.diff import Diff
from sizer.results.forecast import Forecast
from sizer.results.plan import Constraint, Plan, Remarked, RolePlan, ServicePlan, Step

_BAR = 15


def plan(result: Plan, look: Look) -> str:
    page = Page(look)
    usual, priced = _heading(page, result), phrases.is_priced(result)
    for name, service in result.services.items():
        _service_heading(page, name, service, usual)
        for role_name, role in service.roles.items():
            several = len(service.roles) > 1
            if several:
                page.text(role_name, "cyan", indent=2)
            _role(page, role, 4 if several else 2, priced)
        _remarks(page, service)
    page.gap()
    page.text(phrases.totals(result.totals), lead="total   ", lead_style="bold")
    if result.totals.monthly_cost is None and priced:
        page.text("there is no total cost, since some roles have no price", "dim", indent=8)
    for name, service in result.services.items():
        for role_name, role in service.roles.items():
            if role.working:
                _working(page, f"{name}.{role_name}", role.working)
    return str(page)


def _heading(page: Page, result: Plan) -> str:
    [(usual, _)] = Counter(map(phrases.policy, result.services.values())).most_common(1)
    scenario = f"; {result.scenario} alone" if result.scenario else ""
    page.text(usual + scenario, lead=f"{result.name}   ", lead_style="bold")
    return usual


def _service_heading(page: Page, name: str, service: ServicePlan, usual: str) -> None:
    page.gap()
    page.text(phrases.product(service), lead=f"{name}   ", lead_style="bold")
    if phrases.policy(service) != usual:
        page.text(phrases.policy(service), indent=2)


def _role(page: Page, role: RolePlan, indent: int, priced: bool) -> None:
    answer = phrases.fleet(role)
    needs = f"the load needs {role.required.vcpu:,.1f} vCPU" if role.required.vcpu else ""
    beside = len(answer) + len(needs) + indent < 77
    page.row(
        (answer, "bold green"),
        (needs.rjust(max(len(needs) + 3, 71 - indent - len(answer))) * beside, ""),
        indent=indent,
    )
    facts = [
        "" if beside else needs,
        f"{role.nodes_per_zone:,} in each zone" if role.nodes_per_zone not in (None, role.nodes) else "",
        f"{role.disk_gb:,} GB of disk each" if role.disk_gb else "",
        phrases.monthly(role.monthly_cost) if priced else "",
        f"sized by {phrases.bound_by(role)}" if role.scenarios or role.bound_by not in role.constraints else "",
    ]
    if any(facts):
        page.text("; ".join(filter(None, facts)), indent=indent)
    width = max([8, *map(len, role.constraints)])
    if any(each.detail is None for each in role.constraints.values()):
        page.text(f"{'':{width + 3}}normal   {phrases.LOST[role.survive]}", "dim", indent=indent)
    for name, each in role.constraints.items():
        _constraint(page, f"{name:{width}} {'◀' if name == role.bound_by else ' '} ", each, indent)
    peaks = [f"{name} {peak:.0%}" for name, each in (role.scenarios or {}).items() if (peak := phrases.peak(each))]
    if peaks[1:]:
        page.text(", ".join(peaks), indent=indent, lead="at worst: ")
    if role.estimates:
        page.text(", ".join(phrases.estimate(*each) for each in role.estimates.items()), indent=indent, lead="expect: ")
    if others := phrases.alternatives(role):
        page.text(", ".join(others), "dim", indent=indent, lead="also fits: ", lead_style="dim")


def _constraint(page: Page, label: str, each: Constraint, indent: int) -> None:
    if each.detail or each.utilization_after_failure is None:
        page.text(each.detail or "", indent=indent, lead=label)
        return
    filled = min(_BAR, round(each.utilization_after_failure * _BAR))
    page.row(
        (f"{label}{phrases.share(each.utilization):>6}   ", ""),
        ("█" * filled, "yellow" if each.utilization_after_failure > 0.85 else "green"),
        ("░" * (_BAR - filled), "dim"),
        (f"{phrases.share(each.utilization_after_failure):>5}", ""),
        indent=indent,
    )


def _remarks(page: Page, service: Remarked, *, notes: bool = True) -> None:
    for each in service.warnings:
        lead = "warning (accepted): " if each.code in service.accept else "warning: "
        page.text(phrases.remark(each), indent=2, lead=lead, lead_style="bold yellow")
    for each in service.notes if notes else ():
        page.text(each.message, "dim", indent=2, lead="note: ", lead_style="dim")


def _working(page: Page, title: str, steps: list[Step]) -> None:
    heading = None
    for step in steps:
        if (step.scenario,) != heading:
            heading = (step.scenario,)
            page.gap()
            page.text(f"Working for {title}{f', in {step.scenario}' if step.scenario else ''}", "bold")
        label = f"{step.kind} {step.name}: "
        if len(label) + len(step.lines[0]) < 78 and not step.lines[1:]:
            page.row((label, "cyan"), (step.lines[0], ""), indent=2)
        else:
            page.text(label, "cyan", indent=2)
            for line in step.lines:
                page.text(line.removeprefix("= "), indent=4, lead="= " if line.startswith("= ") else "  ")
        if step.grade:
            page.text(phrases.evidence(step), "dim", indent=6)


def check(result: Check, look: Look) -> str:
    page = Page(look)
    page.text(phrases.check_summary(result), "bold green" if result.ok else "bold red")
    for workload, name, service in phrases.checked_services(result):
        page.gap()
        page.text(
            workload.path + (f", at month {service.month}" if service.month else ""),
            "dim",
            lead=f"{name}   ",
            lead_style="bold",
        )
        for role, verdict in service.roles.items():
            mark, style = ("ok    ", "bold green") if verdict.ok else ("FAIL  ", "bold red")
            page.text(f"{role}: {phrases.judged(verdict.proposed)}", indent=2, lead=mark, lead_style=style)
            if verdict.location.address:
                page.text(f"from {verdict.location.address}", "dim", indent=8)
            for line in [*([phrases.holds(verdict)] if verdict.proposed else []), *phrases.why_it_fails(verdict)]:
                page.text(line, indent=8)
        _remarks(page, service)
    return str(page)


def diff(result: Diff, look: Look) -> str:
    page = Page(look)
    page.text(f"{result.old} → {result.new}", "bold")
    for name, service in result.services.items():
        for role_name, role in service.roles.items():
            for line in phrases.disruptions(f"{name}.{role_name}", role):
                page.text(line, "bold red", lead="!! ", lead_style="bold red")
    for name, service in result.services.items():
        page.gap()
        page.text(name, "bold")
        for key, each in service.inputs.items():
            page.text(f"{each.before or 'unset'} → {each.after or 'unset'}", indent=2, lead=f"{key}: ")
        for role_name, role in service.roles.items():
            page.text(role_name, "cyan", indent=2)
            before, after = (phrases.with_cost(phrases.fleet(each), each) for each in (role.before, role.after))
            page.text(before, indent=4, lead="before  " if role.changed else "same    ")
            if role.changed:
                page.text(after, "bold", indent=4, lead="after   ")
        _remarks(page, service, notes=False)
    page.gap()
    page.text("total", "bold")
    page.text(phrases.totals(result.before), indent=4, lead="before  ")
    page.text(phrases.totals(result.after), indent=4, lead="after   ")
    page.text(phrases.increase(result), "" if result.ok else "bold red", indent=4)
    return str(page)


def forecast(result: Forecast, look: Look) -> str:
    page = Page(look)
    usual = _heading(page, result.final)
    for name, service in result.services.items():
        _service_heading(page, name, result.final.services[name], usual)
        for role_name, role in service.roles.items():
            page.text(role_name, "cyan", indent=2)
            for month, event, step, text in phrases.timeline(role):
                style = "" if step else "bold red" if event in ("runs-out", "no-fit") else "yellow"
                page.text(phrases.with_cost(text, step), style, indent=4, lead=_month(month))
            if text_of_end := phrases.outlasts(role, service.months):
                page.text(text_of_end, "green", indent=4)
        if not service.months:
            page.text("there is no growth period; set `growth` in the workload", "dim", indent=2, lead="note: ")
        _remarks(page, result.final.services[name])
    page.gap()
    page.text("total" if result.totals else "no total, since a role has no fleet", "bold")
    for total in result.totals[:1] + result.totals[1:][-1:]:
        page.text(phrases.totals(total), indent=4, lead=_month(total.month))
    return str(page)


def _month(month: int) -> str:
    return (f"month {month}" if month else "now").ljust(11)
