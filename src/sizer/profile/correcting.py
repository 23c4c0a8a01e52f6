"""A profile whose CPU rule is corrected to what was observed."""

from collections.abc import Mapping

from sizer.engine.rules.load import cpu_rule
from sizer.formula.parser import Formula, Let
from sizer.formula.scope import Definition, Level
from sizer.model.figures import Evidence, Figure, Row, Source
from sizer.model.profile import Profile
from sizer.profile.building import FACTS
from sizer.quantity.units import PLAIN, Number


def corrected(profile: Profile, role_name: str, measured: Mapping[str, Number], vcpu: Number, seen_in: str) -> Profile:
    """Each of `measured` becomes a figure, so the working shows it with its grade. `vcpu` is today's node's.

    `observed_cpu_factor` multiplies the rule's load. `observed_peak_vcpu` is the least that the load then counts as;
    with an `observed_peak_factor`, a load that is lighter than the observed one counts as less, in proportion.
    """
    role = profile.roles[role_name]
    rule = cpu_rule(role)
    assert rule is not None
    load = rule.formulas["load"]
    source = Source(title=seen_in, publisher=None, year=None, tested_on=None, reference=None)
    evidence = Evidence(profile=profile.name, grade="measured", source=source, section="", note=None)
    names: dict[str, Definition] = {"profile_load": Let("profile_load", load), **{fact.name: fact for fact in FACTS}}
    for name, value in measured.items():
        rows = {"": Row("item", evidence, cells=(value,))}
        names[name] = Figure(name, PLAIN, rows, by=None, is_share=False, doc="", place=load.place)

    text, when = (
        "profile_load * observed_cpu_factor" if "observed_cpu_factor" in measured else "profile_load",
        rule.when,
    )
    if "observed_peak_vcpu" in measured:
        node = "node.vcpu" if rule.level == Level.NODE else float(rule.measured_on.vcpu if rule.measured_on else vcpu)
        least = f"observed_peak_vcpu / {node}"
        if "observed_peak_factor" in measured:
            least = f"min(profile_load * observed_peak_factor, {least})"
        text, when = f"max({text}, {least})", when or Formula("true", load.place, names.__getitem__)
    scaled = rule._replace(when=when, formulas={**rule.formulas, "load": Formula(text, load.place, names.__getitem__)})
    role = role._replace(rules=tuple(scaled if other is rule else other for other in role.rules))
    return profile._replace(roles={**profile.roles, role_name: role})
