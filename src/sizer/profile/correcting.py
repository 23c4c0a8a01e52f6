"""A profile whose CPU rule is corrected to what was observed."""

from sizer.engine.rules.load import cpu_rule
from sizer.model.figures import Evidence, Figure, Row, Source
from sizer.model.profile import Profile
from sizer.quantity.units import PLAIN, Number

_NAME = "observed_cpu_factor"


def corrected(profile: Profile, role_name: str, factor: Number, seen_in: str) -> Profile:
    """The factor is one more figure, so the working shows it with its grade."""
    role = profile.roles[role_name]
    rule = cpu_rule(role)
    assert rule is not None
    source = Source(title=seen_in, publisher=None, year=None, tested_on=None, reference=None)
    evidence = Evidence(profile=profile.name, grade="measured", source=source, section="", note=None)
    load = rule.formulas["load"]
    rows = {"": Row("item", evidence, cells=(factor,))}
    figure = Figure(_NAME, PLAIN, rows, by=None, is_share=False, doc="", place=load.place)
    scaled = rule._replace(formulas={**rule.formulas, "load": load.times(figure)})
    role = role._replace(rules=tuple(scaled if other is rule else other for other in role.rules))
    return profile._replace(roles={**profile.roles, role_name: role})
