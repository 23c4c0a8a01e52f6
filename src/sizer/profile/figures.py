"""Figures from a profile's text, with those of each profile that extends it laid on top."""

from itertools import pairwise

from sizer.errors import BadValue, unknown
from sizer.formula.scope import Level, Words
from sizer.model.figures import Columns, Evidence, Figure, Grade, Row, Tier, Tiers
from sizer.model.inputs import Input
from sizer.profile.name_table import NameTable, Reported
from sizer.profile.spec import ColumnsSpec, FigureSpec, ProfileFile, RowSpec
from sizer.quantity import parse
from sizer.quantity.units import PLAIN, Dimension, Number, exact, read_unit
from sizer.reading.nodes import Node
from sizer.reading.validation import Problems, choose, text_of


class FigureBuilder:
    """Builds one figure from each file of the chain that gives it. Later rows replace earlier ones."""

    def __init__(self, name: str, chain: list[ProfileFile], names: NameTable, problems: Problems) -> None:
        self.name = name
        self.chain = [file for file in chain if name in file.spec.figures]
        self.base = self.chain[0].spec.figures[name]
        self.node = self.chain[0].node.at("figures", name)
        self.names = names
        self.problems = problems
        self.dimension: Dimension | None = None
        self.unit: str | None = None
        self.columns: Columns | None = None
        self.former_columns: Columns | None = None

    def spellings(self) -> dict[str, str]:
        """Return each row's name, by that name and by each of its aliases."""
        rows = self.node.at("values").entries()
        if not rows:
            raise BadValue(f"{self.name} has no named rows")
        spellings = {name: name for name, _ in rows}
        for name, node in rows:
            spellings |= dict.fromkeys(self.row_spec(node).aliases, name)
        return spellings

    def row_spec(self, node: Node) -> RowSpec:
        if not isinstance(node.value, dict):
            return _SHORT_ROW
        if (spec := self.problems.validate(RowSpec, node)) is None:
            raise Reported
        return spec

    def tiers(self) -> Tiers:
        for file in self.chain:
            spec, node = self.enter(file)
            with self.names.blaming(node, self.name):
                if not spec.tiers:
                    raise BadValue("this figure is a table of tiers", "give `tiers`")
                rows = tuple(
                    Tier(
                        up_to=self.cell(node.at("tiers", index, "up_to")),
                        nodes=tier.nodes,
                        vcpu=tier.vcpu,
                        memory=tier.memory,
                    )
                    for index, tier in enumerate(spec.tiers)
                )
                _must_rise([0, *(row.up_to for row in rows)], "up_to")
                evidence = self.evidence(file, spec, spec)
        spare = self.base.spare_nodes if spec.spare_nodes is None else spec.spare_nodes
        return Tiers(
            name=self.name,
            dimension=self.dimension or PLAIN,
            rows=rows,
            spare_nodes=1 if spare is None else spare,
            evidence=evidence,
            doc=self.base.doc,
        )

    def figure(self) -> Figure:
        if self.base.tiers:
            raise BadValue("a table of tiers can't stand in a formula", "name it in a rule's `tier`")
        rows: dict[str, Row] = {}
        for file in self.chain:
            spec, node = self.enter(file)
            with self.names.blaming(node, self.name):
                rows |= self.rows(file, spec, node, inherited=rows)
        for name, row in rows.items():
            if row.same_as:
                if row.same_as not in rows or rows[row.same_as].same_as:
                    raise unknown("row", row.same_as, [key for key in rows if not rows[key].same_as])
                rows[name] = rows[row.same_as]._replace(same_as=row.same_as)
        is_share = self.unit == "%" or "%" in (self.base.value or "")
        return Figure(
            self.name,
            self.dimension or PLAIN,
            rows,
            by=self.by(rows),
            is_share=is_share,
            doc=self.base.doc,
            place=self.node.place,
        )

    def by(self, rows: dict[str, Row]) -> Input | None:
        if self.base.by is None:
            return None
        by = self.names.resolve(self.base.by)
        if not isinstance(by, Input) or by.kind != "choice":
            raise BadValue("`by` names a choice input", "for a number, use `columns`")
        for name in rows:
            if name not in by.choices:
                raise unknown(f"choice of {by.name}", name, by.choices)
        return by

    def enter(self, file: ProfileFile) -> tuple[FigureSpec, Node]:
        """Take up a file's unit and columns. It inherits those that it doesn't give."""
        spec, node = file.spec.figures[self.name], file.node.at("figures", self.name)
        if spec.unit:
            with self.names.blaming(node.at("unit"), "unit"):
                self.require(read_unit(spec.unit).dimension)
            self.unit = spec.unit
        if spec.columns:
            with self.names.blaming(node.at("columns"), "columns"):
                self.columns = self.read_columns(spec.columns, spec.columns.at, node.at("columns"))
                former = spec.columns.formerly_at
                self.former_columns = self.read_columns(spec.columns, former, node.at("columns")) if former else None
        return spec, node

    def read_columns(self, spec: ColumnsSpec, written: list[str], node: Node) -> Columns:
        by = self.names.formula(spec.by, node.at("by"), "by", sees=Level.FLEET)
        if isinstance(by.type, Words):
            names = tuple(choose(name, by.type.choices) for name in written)
            return Columns(by=by, at=names, between=spec.between, outside=None)
        headings = [parse.quantity(text) for text in written]
        if any(dimension != by.type for value, dimension in headings if value):
            raise BadValue(f"`by` gives {by.type}, so each heading under `at` must be that too, with its unit")
        at = tuple(value for value, _ in headings)
        _must_rise([0, *at] if spec.outside == "proportional" else list(at), "at")
        if spec.outside is None:
            raise BadValue("say what applies past the last column: `outside: proportional` or `outside: nearest`")
        return Columns(by=by, at=at, between=spec.between, outside=spec.outside)

    def rows(self, file: ProfileFile, spec: FigureSpec, node: Node, inherited: dict[str, Row]) -> dict[str, Row]:
        if spec.tiers or (inherited and spec.by not in (None, self.base.by)):
            raise BadValue("keep the form of the figure that it replaces")
        if not isinstance(spec.values, dict):
            if inherited and "" not in inherited:
                raise BadValue(f"write `values: {{ROW: ...}}`, with rows from: {', '.join(inherited)}")
            return {"": self.row(file, spec, spec, node)}
        if spec.value or spec.formula or not spec.values:
            raise BadValue(_ONE_FORM)
        rows = {}
        for name, row_node in node.at("values").entries():
            with self.names.blaming(row_node, self.name):
                if not name or (inherited and name not in inherited):
                    raise unknown("row", name, filter(None, inherited))
                rows[name] = self.row(file, spec, self.row_spec(row_node), row_node)
        return rows

    def row(self, file: ProfileFile, figure: FigureSpec, spec: FigureSpec | RowSpec, node: Node) -> Row:
        per = spec.per or figure.per
        if per is None:
            raise BadValue("say what it is for: `per: node`, `vcpu`, `{cluster: N}`, `fleet` or `item`")
        evidence = self.evidence(file, figure, spec)
        same_as = spec.same_as if isinstance(spec, RowSpec) else None
        if spec is not _SHORT_ROW:
            forms = [key for key in ("value", "values", "formula", "same_as") if getattr(spec, key, None) is not None]
            if len(forms) != 1:
                raise BadValue(_ONE_FORM)
            node = node.at(*forms)
        if same_as:
            return Row(per, evidence, same_as=same_as)
        if spec.formula:
            formula = self.names.formula(spec.formula, node, self.name, wanted=self.dimension)
            if not isinstance(formula.type, Dimension):
                raise BadValue("a figure's formula must give a number")
            self.require(self.dimension or formula.type)
            return Row(per, evidence, formula=formula)
        if not isinstance(node.value, list):
            return Row(per, evidence, cells=(self.cell(node),))
        # A profile that extends this one may have been written before a column was added.
        known = filter(None, (self.columns, self.former_columns))
        if (columns := next((candidate for candidate in known if len(candidate.at) == len(node.value)), None)) is None:
            wanted = len(self.columns.at) if self.columns else "no"
            raise BadValue(
                f"there are {len(node.value)} values for {wanted} `columns`",
                "write NA for a missing figure, and no commas inside a number",
            )
        given = [index for index, cell in enumerate(node.value) if cell not in ("NA", "N/A", "n/a", None)]
        if not given:
            raise BadValue("the row has no figure at all")
        columns = columns._replace(at=tuple(columns.at[index] for index in given))
        return Row(per, evidence, cells=tuple(self.cell(node.at(index)) for index in given), columns=columns)

    def cell(self, node: Node) -> Number:
        with self.names.blaming(node, self.name):
            value, dimension = parse.quantity(text := text_of(node.value))
            if self.unit and dimension == PLAIN and "%" not in text:
                factor, dimension = read_unit(self.unit)
                value = exact(value * factor)
            self.require(dimension)
        return value

    def require(self, dimension: Dimension) -> None:
        if self.dimension not in (None, dimension):
            raise BadValue(f"this is {dimension}, and the figure is {self.dimension}", "check its unit")
        self.dimension = dimension

    def evidence(self, file: ProfileFile, figure: FigureSpec, row: FigureSpec | RowSpec) -> Evidence:
        usual: Grade = "measured" if file.spec.extends else "published"
        grade: Grade = row.grade or figure.grade or ("derived" if row.formula else usual)
        sources = file.spec.sources
        name = row.source or figure.source
        if name is None and grade != "assumed":
            if len(sources) != 1:
                raise BadValue("name its `source`, one of this file's `sources`, or grade it `assumed`")
            name = next(iter(sources))
        if name is not None and name not in sources:
            raise unknown("source", name, sources)
        note = row.note or figure.note
        if grade == "corrected" and not note:
            raise BadValue("a corrected figure needs a `note` that says what the slip was")
        source = sources[name].built() if name else None
        section = "; ".join(row.section or figure.section)
        return Evidence(profile=file.spec.name, grade=grade, source=source, section=section, note=note)


# A row written as its bare value, with no keys of its own.
_SHORT_ROW = RowSpec.model_construct()
_ONE_FORM = "give exactly one of value, values and formula"


def _must_rise(values: list[Number], key: str) -> None:
    if any(low >= high for low, high in pairwise(values)):
        raise BadValue(f"the values of `{key}` must rise")
