"""A table stays a table in a narrow terminal, and loses nothing there."""

import re
from collections import Counter

import pytest

from sizer.formats import terminal
from sizer.formats.blocks import Gap, Table, Text
from tests.helpers import ROOT, run

EXAMPLES = ROOT / "examples"
PLANS = [[path] for path in sorted(EXAMPLES.glob("*.yaml"))] + [
    [EXAMPLES / folder / "workload.yaml", "--against", EXAMPLES / folder / name]
    for folder, name in (("cluster", "cluster.yaml"), ("database", "cluster.yaml"), ("namespace", "running.yaml"))
]


def drawn(monkeypatch, columns, *blocks):
    monkeypatch.setenv("COLUMNS", str(columns))
    return terminal.draw(blocks).splitlines()


def test_secondary_columns_follow_the_total_before_any_cell_wraps(monkeypatch):
    rows = [["a" * 20, "one two three four five", "b" * 12, "c" * 10], ["d", "six", "", "e"]]
    blocks = Table(["Name", "Size", "Aside", "Cost"], rows, secondary=["Aside", "Cost"]), Text("Total."), Gap()
    assert drawn(monkeypatch, 60, *blocks, Text("A warning.")) == [
        "Name                  Size                     Cost",
        "aaaaaaaaaaaaaaaaaaaa  one two three four five  cccccccccc",
        "d                     six                      e",
        "Total.",
        "",
        "Name                  Aside",
        "aaaaaaaaaaaaaaaaaaaa  bbbbbbbbbbbb",
        "",
        "A warning.",
    ]
    assert len(drawn(monkeypatch, 80, *blocks)) == 4


def test_a_table_of_long_words_is_split_and_no_word_is_broken(monkeypatch):
    words = [letter * 14 for letter in "abcdef"]
    lines = drawn(monkeypatch, 60, Table(list("ABCDEF"), [words]))
    assert [line.split() for line in lines] == [
        list("ABC"), words[:3], [], list("ADE"), [words[0], *words[3:5]], [], list("AF"), [words[0], words[5]],
    ]  # fmt: skip


@pytest.mark.parametrize("arguments", PLANS, ids=lambda arguments: str(arguments[0].relative_to(EXAMPLES)))
def test_every_examples_table_is_a_table_at_any_width(arguments, monkeypatch):
    words = {}
    for columns in (120, 80, 60):
        monkeypatch.setenv("COLUMNS", str(columns))
        text = run("plan", *arguments).stdout
        heading, *rows = re.split(r"\n(?:\n|Total|Today|\S+:? \S*,? ?increase)", text)[0].splitlines()
        assert re.fullmatch(r"(Service|In each of 2 sites) +(Count +.*Each|Today +Planned).*", heading)
        assert max(map(len, text.splitlines())) <= columns
        gutters = [found.start() for found in re.finditer(r"(?<=  )(?:Each|Today|Planned)", heading)]
        assert all(row[start - 2 : start] == "  " for row in rows for start in gutters if len(row) > start)
        if columns >= 80:
            assert not any(row.startswith(" ") for row in rows), "a cell is wrapped"
        words[columns] = Counter(text.split())
    assert not words[120] - words[80]
    assert not words[120] - words[60]
