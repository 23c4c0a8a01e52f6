import ast
import re
import subprocess
import sys

import pytest

import sizer
from tests.helpers import PROFILES, ROOT, workload

SOURCE = ROOT / "src" / "sizer"


def modules_after(code):
    done = subprocess.run(
        [sys.executable, "-c", f"import sys\n{code}\nprint(*sys.modules)"], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_the_engine_imports_neither_click_rich_nor_any_format():
    paths = sorted((SOURCE / "engine").glob("[a-z]*.py"))
    loaded = modules_after("\n".join(f"import sizer.engine.{path.stem}" for path in paths))
    # Imports inside functions don't show in a process that never calls them.
    for node in (node for path in paths for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            loaded |= {".".join(filter(None, (getattr(node, "module", ""), each.name))) for each in node.names}
    assert "sizer.engine.verdict" in loaded
    assert [
        name
        for name in loaded
        if name.startswith(("click", "rich", "sizer.formats", "sizer.cli", "sizer.reading.files"))
    ] == []


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"pydantic", "yaml", "rich"}),
        (["plan", "w.yaml", "-f", "json"], {"rich", "numpy", "scipy", "jinja2"}),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, unwanted):
    workload("nginx", "tps: 1")
    loaded = modules_after(f"from sizer.cli.app import app\napp({arguments}, standalone_mode=False)")
    assert ("click" in loaded, loaded & unwanted) == (True, set())


def test_no_product_is_named_in_the_source():
    products = re.compile(
        "|".join([*(rf"\b{name}(\b|_)" for name in PROFILES), "ecmp", "service.engine", "aws"]), re.IGNORECASE
    )
    files = [path for path in SOURCE.rglob("*") if path.suffix in (".py", ".html")]
    assert files
    assert [path.name for path in files if products.search(path.read_text(encoding="utf-8"))] == []


def test_the_public_api():
    assert {name for name in sizer.__all__ if getattr(sizer, name).__doc__} == {
        "load_workload", "plan", "check", "forecast", "diff", "Workload", "Plan", "Check", "Forecast", "Diff",
        "SizerError", "InputError", "NoFitError",
    }  # fmt: skip
