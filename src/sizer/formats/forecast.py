"""A forecast for people: one row for each role, the first to run out at the top."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from sizer.formats import document, first_sheet, phrases, plan, pools, remarks
from sizer.formats.blocks import Block, Cell, Chart, Detail, Gap, Heading, PageBreak, Section, Table, Text, Title
from sizer.formats.phrases import when
from sizer.quantity import display
from sizer.results import (
    NO_FIT,
    Budget,
    FleetStep,
    Forecast,
    RoleForecast,
    ServiceForecast,
    ServicePlan,
    Totals,
    Upgrade,
    totals,
)

_Step = FleetStep | Upgrade


def steps_shown(role: RoleForecast) -> tuple[Sequence[_Step], int | None]:
    """The fleets from the proposal on, or else the planned ones; and the month from which no fleet passes."""
    if role.upgrades:
        return role.upgrades, role.upgrades_end_month
    return role.steps, next((event.month for event in role.limits if event.code == NO_FIT), None)


class _Row:
    """One role's row of a forecast.

    `today` is the proposed fleet, or else the planned one. It is too small from the month `runs_out`.
    """

    def __init__(self, title: str, service: ServiceForecast, role: RoleForecast, final: ServicePlan) -> None:
        self.title, self.service, self.role, self.start = title, service, role, final.start
        self.is_pooled = any(planned.pool for planned in final.roles.values())
        self.steps, self.ends = steps_shown(role)
        self.is_proposed = bool(role.upgrades) or role.runs_out_month is not None
        is_missing = self.is_proposed and not role.upgrades
        self.today = self.steps[0] if self.steps and not self.steps[0].month and not is_missing else None
        # A step in which only an autoscaler's average moves is nothing to act on.
        changes = [
            new
            for old, new in pairwise(self.steps)
            if not new.autoscale or phrases.fleet(old) != phrases.fleet(new) or role.upgrades
        ]
        self.later = changes if self.today else [*self.steps[:1], *changes]
        self.runs_out = role.runs_out_month
        if not self.is_proposed:
            self.runs_out = next((step.month for step in self.later if step.nodes), self.ends)

    def cells(self, *, has_proposals: bool, is_uncertain: bool) -> dict[str, Cell | None]:
        def month(number: int | None) -> str:
            return "–" if number is None else when(self.start, number)

        planned = " (planned)" if has_proposals and not self.is_proposed else ""
        today = phrases.short_fleet(self.today) + planned if self.today else "none"
        last = self.steps[-1] if self.steps and self.ends is None else None
        at_end = "nothing fits" if last is None else phrases.short_fleet(last)
        if last and self.today and phrases.node_size(last) == phrases.node_size(self.today):
            at_end = phrases.nodes(last, self.role.node_name)
        return {
            "Service": self.title,
            "Today" if has_proposals else "Planned today": today,
            "Runs out: earliest" if is_uncertain else "Runs out": month(self.runs_out),
            "Likely": month(self.role.likely_runs_out_month) if is_uncertain and self.is_proposed else None,
            "Next step": _next_step(self.today, self.later[0]) if self.later else None,
            "At the end": at_end,
        }


def report(result: Forecast, detail: Detail) -> Iterator[Block]:
    finals = {name: _last_plan(result.final.services[name], service) for name, service in result.services.items()}
    rows = [
        _Row(phrases.role_title(name, key, service.roles), service, role, finals[name])
        for name, service in result.services.items()
        for key, role in service.roles.items()
    ]
    rows.sort(key=lambda row: (row.runs_out is None, row.runs_out, not row.is_proposed))
    has_proposals, is_uncertain = any(row.is_proposed for row in rows), any(row.role.band for row in rows)
    start = max(filter(None, (service.start for service in finals.values())), default=None)
    ends = {when(row.start, row.service.months) for row in rows}
    table = Table.of([row.cells(has_proposals=has_proposals, is_uncertain=is_uncertain) for row in rows])
    last_heading = display.capitalized(ends.pop()) if len(ends) == 1 and "now" not in ends else "At the end"
    final, months = replace(result.final, services=finals), max((row.service.months for row in rows), default=0)
    yield Title(f"Capacity forecast: {result.name}")
    yield from (Section("document", _first_sheet(result, rows, months)), Section("summary", [_headline(rows)]), Gap())
    # What is bought a year ahead is added before anything runs out.
    headings = {"At the end": last_heading}
    if result.pools and not has_proposals:
        headings |= dict.fromkeys(("Runs out", "Runs out: earliest"), "Grows in")
    table = table._replace(
        headings=[headings.get(heading, heading) for heading in table.headings],
        secondary=("Next step", last_heading, "Likely"),
    )
    yield table.headed(phrases.first_heading(result.final.sites))
    yield from phrases.policies(final, _totals(result, rows, start))
    if result.pools or months > 12:
        yield from (Gap(), _by_year(result, start, months))
    if result.orders:
        yield Section("summary", [Gap(), first_sheet.orders(result), Gap()])
    if result.budget and months:
        yield Text(_budget(result.budget, months, final.currency))
    if result.pools:
        yield Text("A pool's hosts are for the planned fleets, and both are bought a year ahead.")
        yield from pools.shortages(final.pools)
    yield from (*phrases.management(final), *phrases.about_prices(final))
    no_fit = []
    for row in rows:
        if (detail or len(finals) == 1) and (row.later or row.role.limits or row.runs_out is not None):
            yield from (Gap(), Heading(row.title), Table((), list(_timeline(row))))
        elif event := next((limit for limit in row.role.limits if limit.code == NO_FIT and row.ends is not None), None):
            no_fit.append((row.title, f"from {when(row.start, event.month)}: {event.message}"))
        yield Chart(row.title, row.service, row.role, row.start)
    for text, titles in phrases.grouped(no_fit).items():
        yield Text(f"{display.listed(titles, 4)}, {text}.", "warning")
    yield from pools.charts(final.pools)
    yield Section("document", document.sections(final, when(start, months)))
    for name, service in finals.items():
        if detail:
            yield Section("engineers", plan.service_detail(name, service, detail, is_alone=False))
        elif len(finals) == 1:
            yield Section("engineers", [Gap(), Table((), list(phrases.load_rows(service)))])
    if detail:
        yield from pools.explained(final.pools)
    yield from (Gap(), *remarks.warnings(final.noticed))
    if not any(service.months for service in result.services.values()):
        yield Section("engineers", [Text("There is no growth period. Set one with `growth: {rate: 20%, years: 2}`.")])
    elif not start:
        advice = "For calendar months, give the workload this month as `start: YYYY-MM`."
        yield Section("engineers", [Text(advice, "quiet")])
    yield from remarks.footer(final.noticed, detail, remarks.age_of_figures(finals.values()))


def _first_sheet(result: Forecast, rows: list[_Row], months: int) -> Iterator[Block]:
    """Yield what to buy and when, the cost in each year and the main risks. All that follows is their evidence."""
    if any(row.is_proposed for row in rows):
        yield _headline(rows)
    yield from filter(None, [first_sheet.headline(result, months)])
    yield Heading("What to buy, and when")
    yield first_sheet.orders(result)
    if result.pools and not any(order.kind == "hosts" for order in result.orders):
        yield _by_year(replace(result, budget=None), rows[0].start if rows else None, months)
    yield _steps_to_take([row for row in rows if not row.is_pooled], result.final.sites)
    yield from phrases.site_loss(result.final.sites)
    yield from (*first_sheet.yearly_costs(result), *first_sheet.risks(result))
    yield from (PageBreak(), Heading("How the fleets grow"))


def _steps_to_take(rows: list[_Row], sites: Sequence[str]) -> Table:
    """Return the first change to each fleet that is on no pool. One that isn't proposed is all still to be got."""
    records: list[dict[str, Cell | None]] = []
    for row in rows:
        steps = [(row.today, step) for step in row.later[:1]]
        if row.today and not row.is_proposed:
            steps.insert(0, (None, row.today))
        records += [
            {
                phrases.first_heading(sites): row.title,
                "When": display.capitalized(when(row.start, step.month)),
                "Step": _change(before, step, row.role.node_name),
            }
            for before, step in steps
        ]
    return Table.of(records)


def _by_year(result: Forecast, start: str | None, months: int) -> Table:
    """The hosts to have by the start of each year, and what the year costs."""
    columns = {
        f"Hosts in {name}{', in each site' if result.final.sites else ''}": [
            f"{hosts:,} × {pools.machine(result.final.pools[name])}" for hosts in pool.hosts_by_year
        ]
        for name, pool in result.pools.items()
    }
    if result.budget and result.budget.years:
        columns["Cost"] = [*map(phrases.money, result.budget.years)]
        if result.budget.cash_years != result.budget.years:
            columns["Cash"] = [*map(phrases.money, result.budget.cash_years)]
    return Table.of(
        [
            {"Year": f"{year}, to {when(start, min(12 * year, months))}", **dict(zip(columns, cells, strict=True))}
            for year, cells in enumerate(zip(*columns.values(), strict=True), 1)
        ],
        secondary=("Cash", "Cost"),
    )


def _last_plan(plan: ServicePlan, service: ServiceForecast) -> ServicePlan:
    """Return a service's final plan.

    Where nothing fits at the end, the final plan is for the last month in which something does.
    """
    ends = [event.month for role in service.roles.values() for event in role.limits if event.code == NO_FIT]
    return replace(plan, month=max(0, min(ends) - 1), growth_factor=1) if ends else plan


def _headline(rows: list[_Row]) -> Text:
    if not (proposed := [row for row in rows if row.is_proposed]):
        return Text("No fleet is proposed, so this starts from the plan for today.", "strong")
    first = proposed[0]
    if first.runs_out is None:
        months = min(row.service.months for row in proposed)
        return Text(f"Today's fleet is enough {f'through {when(first.start, months)}' if months else 'today'}.", "good")
    names = display.listed([row.title for row in proposed if row.runs_out == first.runs_out], 3)
    if not first.runs_out:
        return Text(f"Already undersized: {names}.", "bad")
    lead = "in" if first.role.likely_runs_out_month == first.runs_out else "as early as"
    return Text(f"First to run out: {names}, {lead} {when(first.start, first.runs_out)}.", "bad")


def _totals(result: Forecast, rows: list[_Row], start: str | None) -> str:
    """Describe the totals. Today's is of what runs, even if that already fails."""

    noun = phrases.noun_of_all(role for _, role in phrases.titled_roles(result.final))

    def shown(total: Totals) -> str:
        return phrases.totals(total, result.final.currency, noun)

    sites = result.final.sites
    today = totals((row.today for row in rows if row.today), sites=len(sites) or 1)
    text = f"Today{phrases.every_site(sites)}: {shown(replace(today, monthly_cost=None) if result.pools else today)}."
    later = result.totals if result.upgrade_totals is None or result.pools else result.upgrade_totals
    months = max((row.service.months for row in rows), default=0)
    if not later or not any(row.later for row in rows) or shown(later[-1]) in text:
        return text
    month = months if all(row.ends is None for row in rows) else later[-1].month
    by = "Planned for" if result.pools else "By"
    lead = f"{by} {when(start, month)}" if month else "Needed now"
    return f"{text} {lead}: {shown(later[-1])}."


def _budget(budget: Budget, months: int, currency: str | None) -> str:
    likely, at_confidence = (phrases.money(cost, currency) for cost in (budget.likely, budget.at_confidence))
    text = f"Budget for the planned fleets, over {display.counted(months, 'month')}: {likely}"
    return f"{text}." if likely == at_confidence else f"{text} is likely, and {at_confidence} at the confidence."


def _in_full(step: _Step) -> str:
    """Describe a step. An upgrade has its proposal's disk and layout too."""
    return phrases.judged(step) if isinstance(step, Upgrade) else phrases.fleet(step, step.disk_gb)


def _added(before: _Step | None, after: _Step) -> int | None:
    """The nodes that are added, if that is all that changes."""
    if before is None or phrases.node_size(before) != phrases.node_size(after) or after.nodes <= before.nodes:
        return None
    if before.autoscale or after.autoscale:
        return None
    return after.added_nodes if isinstance(after, Upgrade) else after.nodes - before.nodes


def _next_step(before: _Step | None, after: _Step) -> str:
    added = _added(before, after)
    text = f"+{added:,}" if added else f"to {phrases.short_fleet(after)}"
    if before and phrases.short_fleet(before) == phrases.short_fleet(after):
        text = f"to {_in_full(after)}"
    if before and before.monthly_cost is not None and after.monthly_cost not in (None, before.monthly_cost):
        assert after.monthly_cost is not None
        text += f" ({after.monthly_cost - before.monthly_cost:+,.0f}/mo)"
    return text if after.nodes else "remove"


def _timeline(row: _Row) -> Iterator[tuple[str, str]]:
    role, events = row.role, []
    if role.runs_out_month is not None and role.runs_out_message:
        events.append((role.runs_out_month, phrases.sentence(role.runs_out_message)))
    for before, after in zip([row.today, *row.later], row.later, strict=False):
        events.append((after.month, _change(before, after, role.node_name)))
    passed_over = []
    if role.upgrades:  # the planned fleets' events aren't those of the upgrades
        passed_over = ["scale-out", NO_FIT] if row.ends is None else ["scale-out"]
    events += [(event.month, phrases.sentence(event.message)) for event in role.limits if event.code not in passed_over]
    if row.today:
        yield "Now", _in_full(row.today)
    for month, text in sorted(events, key=lambda event: event[0]):
        yield display.capitalized(when(row.start, month)), text


def _change(before: _Step | None, after: _Step, node_name: str) -> str:
    if not after.nodes:
        return "Remove it, since no demand needs it."
    fleet = _in_full(after)
    needs_mode = after.scale_out and after.nodes > 1 and after.scale_out != (before and before.scale_out)
    fleet += f", with {after.scale_out_label} scale-out" if needs_mode else ""
    fleet += f", at {phrases.money(after.monthly_cost)} a month" if after.monthly_cost else ""
    if added := _added(before, after):
        return f"Add {display.counted(added, node_name)}, to make {fleet}."
    return f"{'Change to' if before else 'Add'} {fleet}."
