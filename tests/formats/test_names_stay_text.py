"""A user's text is never markup, a formula, a template or a command, in any format."""

import csv
import io
import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.helpers import run, workload

NAMES = [
    "${x} %{y}",
    "100%0A, a: b",
    "\"'",
    "<script>&amp;",
    "a|b\\|c",
    "[red]x[/red]",
    "=1+1",
    "*a* _b_ `c` [d](e) ~~f~~",
]
pytestmark = pytest.mark.parametrize("name", NAMES)


def output(name, command, format):
    proposed = "proposed: {service_engine: {nodes: 2, vcpu: 2, memory: 1 GiB}}"
    inputs = "tps: 100, cipher: ECDHE-RSA-AES128-GCM-SHA256"
    path = workload("avi", inputs, proposed, name=json.dumps(name), top=f"name: {json.dumps(name)}")
    return run(command, *[path] * (1 + (command == "diff")), "--format", format, exits=int(command == "check")).stdout


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.texts, self.tags = [], set()
        self.feed(html)

    def handle_data(self, data):
        self.texts.append(data)

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *(key for key, _ in attributes)}


@pytest.mark.parametrize("command", ["plan", "check", "diff", "forecast"])
def test_table_json_and_markdown(name, command):
    assert name in output(name, command, "table")
    result = json.loads(output(name, command, "json"))
    assert list(result.get("workloads", [result])[0]["services"]) == [name]
    page = Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(output(name, command, "markdown")))
    assert any(name in text for text in page.texts)
    assert not page.tags & {"script", "em", "code", "a", "s"}


@pytest.mark.parametrize("command", ["plan", "forecast"])
def test_csv_and_html(name, command):
    row = next(csv.DictReader(io.StringIO(output(name, command, "csv"))))
    assert row["service"] == ("'=1+1" if name == "=1+1" else name)
    page = Page(output(name, command, "html"))
    assert name in page.texts
    assert not page.tags & {"script", "link", "img", "src", "href"}


def test_junit(name):
    [case] = ElementTree.fromstring(output(name, "check", "junit")).iter("testcase")
    assert case.get("name") == f"{name}.service_engine (w.yaml)"


def test_github(name):
    error, notice, warning, summary = output(name, "check", "github").splitlines()
    title = name.replace("%", "%25").replace(":", "%3A").replace(",", "%2C")
    assert error.startswith(f"::error file=w.yaml,line=6,col=16,title={title}.service_engine fails::")
    assert (notice[:9], warning[:10], summary) == ("::notice ", "::warning ", f"FAIL: {name}.service_engine fails")


def test_control_characters_never_reach_the_output(name):
    formats = {"plan": "table json tfvars hcl markdown csv html", "check": "table markdown github junit"}
    for command, listed in formats.items():
        for format in listed.split():
            text = output(f"{name}\x1b[2J\x9b\r\n::stop", command, format)
            assert not {*text} & {*"\x1b\x9b\r"}
            assert "\n::stop" not in text
