"""Writing YAML that sizer reads again."""

import re

import yaml

_NULL = ("tag:yaml.org,2002:null", re.compile("^(?:~|null|Null|NULL|)$"))


class TextDumper(yaml.SafeDumper):
    """sizer reads every scalar but null as text, so `2500` and `false` need no quotes."""

    yaml_implicit_resolvers = {first: [_NULL] for first in ("~", "n", "N", "")}

    def ignore_aliases(self, data: object) -> bool:
        return True
