import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from sizer.quantity import times
from tests.helpers import NOW

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whichever modules are loaded, so its examples would depend on the tests' order.
providers.is_local_module_file = lambda path: False


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(times, "now", lambda: NOW)
    for name in ("SIZER_PROFILES", "SIZER_DEBUG", "FORCE_COLOR", "NO_COLOR", "COLUMNS", "GITHUB_WORKSPACE"):
        monkeypatch.delenv(name, raising=False)
    for name in ("URL", "TOKEN", "TOKEN_FILE", "TENANT", "CA"):
        monkeypatch.delenv(f"SIZER_PROMETHEUS_{name}", raising=False)
