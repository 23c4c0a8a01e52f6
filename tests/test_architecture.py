import ast
import inspect
import re
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

import sizer
from tests.helpers import PROFILES, ROOT, workload

SOURCE = ROOT / "src" / "sizer"


def modules_after(code):
    done = subprocess.run(
        [sys.executable, "-c", f"import sys\n{code}\nprint(*sys.modules)"], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (name.split(".")[1] for one in node.names if (name := prefix + one.name).startswith("sizer."))


def test_each_package_imports_only_those_below_it_in_the_manual():
    page = (ROOT / "docs" / "reference" / "architecture.md").read_text(encoding="utf-8")
    layers = re.findall(r"^(\w+)(?:/|\.py) ", page, re.MULTILINE)
    assert sorted(layers) == sorted(path.stem for path in SOURCE.glob("[a-z]*") if path.stem not in ("bundled", "py"))
    upward = [
        (path.relative_to(SOURCE).as_posix(), imported)
        for level, layer in enumerate(layers)
        for path in [*SOURCE.glob(f"{layer}/**/*.py"), *SOURCE.glob(f"{layer}.py")]
        for imported in imports_of(path)
        if imported in layers[:level]
    ]
    assert upward == []


def test_no_modules_import_each_other():
    """Imports inside functions count too. `TopologicalSorter` raises on a cycle."""
    modules = {
        ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in SOURCE.rglob("*.py")
        if path != SOURCE / "__init__.py"  # it has the version, and offers the names of the API
    }
    graph = {name: set() for name in modules}
    for name, path in modules.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                imported = {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
                graph[name] |= modules.keys() & imported
    del graph["sizer.cli"]  # it starts the program, and so imports its own modules
    assert "sizer.engine.sampled" in graph["sizer.engine.uncertainty"]
    TopologicalSorter(graph).prepare()


def test_no_import_is_hidden_from_these_tests():
    """They see only `import` statements with whole names."""
    hidden = re.compile(r"importlib|pkgutil|__import__|^\s*from \.", re.MULTILINE)
    assert [path.name for path in SOURCE.rglob("*.py") if hidden.search(path.read_text(encoding="utf-8"))] == []


def test_the_engine_loads_no_library_but_numpy():
    names = [
        ".".join(path.relative_to(SOURCE).with_suffix("").parts) for path in (SOURCE / "engine").rglob("[a-z]*.py")
    ]
    loaded = modules_after("\n".join(f"import sizer.{name}" for name in names))
    assert {"sizer.engine.judge", "sizer.engine.rules.tier"} <= loaded
    assert loaded & {"pydantic", "pydantic_core", "yaml", "click", "rich"} == set()


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"pydantic", "yaml", "rich"}),
        (
            ["plan", "w.yaml", "-f", "json"],
            {"rich", "numpy", "scipy", "jinja2", "sizer.deployed.mappings.types", "sizer.pools.room"},
        ),
        (["plan", "w.yaml"], {"sizer.deployed.mappings.types", "sizer.reading.tables"}),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, unwanted):
    workload("nginx", "tps: 1")
    loaded = modules_after(f"from sizer.cli.app import app\napp({arguments}, standalone_mode=False)")
    assert ("click" in loaded, loaded & unwanted) == (True, set())


def test_no_product_is_named_in_the_source():
    products = re.compile(
        "|".join([*(rf"\b{name}(\b|_)" for name in PROFILES), "ecmp", "service.engine", r"\baws"]), re.IGNORECASE
    )
    files = [path for path in SOURCE.rglob("*") if path.suffix in (".py", ".html")]
    assert files
    assert [path.name for path in files if products.search(path.read_text(encoding="utf-8"))] == []


def test_the_public_api():
    assert set(sizer.__all__) == {
        "load_workload", "plan", "check", "forecast", "diff", "Workload", "Plan", "Check", "Forecast", "Diff",
        "SizerError", "InputError", "NoFitError", "observe", "Observed",
    }  # fmt: skip


@pytest.mark.parametrize("name", sizer.__all__)
def test_a_public_name_has_a_docstring_of_its_own(name):
    # From the source, since a dataclass with none is given its signature as one.
    [definition] = ast.parse(inspect.getsource(getattr(sizer, name))).body
    assert ast.get_docstring(definition)


def test_no_warning_has_a_code_that_isnt_defined():
    """A code that is written as text where it is raised has no definition."""
    assert [path.name for path in SOURCE.rglob("*.py") if re.search(r'\.warn\(\s*"[a-z-]+",', path.read_text())] == []
