"""Memory that a workload may come to use, though it hasn't yet."""

import pytest

from tests.deployed.kubernetes.test_settings import SECRET, checked, cluster, planned, resources, stateful_set
from tests.helpers import role

USAGE = "cpu: 0.5, memory: 890 MiB"  # which needs 1 GiB
MAY_CHANGE = "policy: {may_change: [memory]}"


def deployment(*args, request="16Gi", limit=None, **env):
    size = resources("2", request) | {"limits": {"memory": limit} if limit else {}}
    return stateful_set(*args, kind="Deployment", size=size, **env)


def memory_in(plan):
    """The memory that a patch requests and limits."""
    [patch] = plan.patches
    block = patch.document["spec"]["template"]["spec"]["containers"][0]["resources"]
    return block["requests"].get("memory"), block.get("limits", {}).get("memory")


@pytest.mark.parametrize(
    ("words", "env", "mib"),
    [
        ([], {}, 1024),
        (["java", "-Xms4g", "-Xmx2g"], {}, 4736),  # 4 GiB and 15%, in steps of 64 MiB
        (["--maxmemory", "4gb"], {}, 4736),
        (["--maxmemory", "0"], {}, 1024),
        (["-c", "shared_buffers=524288"], {}, 4736),
        (["node", "--max_old_space_size=4096"], {}, 4736),
        ([], {"GOMEMLIMIT": "4GiB"}, 4736),
        ([], {"GOMEMLIMIT": "off"}, 1024),
        ([], {"HEAP": "4g", "OPTIONS": "-server -Xmx$(HEAP)"}, 4736),
        ([], {"PASSWORD": SECRET}, 1024),
        (["-Xmx30g"], {}, 16384),  # never above today's request
        ([], {"GOMEMLIMIT": SECRET}, 16384),
        ([], {"JAVA_TOOL_OPTIONS": SECRET}, 16384),
        (["sh", "-c", "java -Xmx${SIZE}m"], {}, 16384),
        (["-XX:MaxRAMPercentage=50"], {}, 16384),  # of the host, since there is no limit
    ],
)
def test_a_request_stays_above_the_configured_amount(words, env, mib):
    assert planned("generic", USAGE, deployment(*words, **env))[1].memory_mib == mib


def test_and_so_for_a_vendors_profile():
    assert planned("keycloak", "logins: 15", deployment(JAVA_OPTS="-Xmx8g"))[1].memory_mib == 9421  # 8,192 × 1.15


@pytest.mark.parametrize(("product", "inputs"), [("generic", USAGE), ("keycloak", "logins: 15")])
def test_a_limit_below_the_configured_amount_fails_and_is_raised(product, inputs):
    pods = deployment("-Xmx4g", request="2Gi", limit="2Gi")
    [failure] = checked(product, inputs, pods)[1].failures
    assert (failure.message, failure.severity) == (
        "its memory limit of 2 GiB is below the 4 GiB that -Xmx lets it use",
        2,
    )
    plan, server = planned(product, inputs, pods)
    assert 4710 < server.memory_mib <= 4736
    assert memory_in(plan) == (f"{server.memory_mib}Mi",) * 2


SHARE = "-XX:MaxRAMPercentage=75"


def test_a_heap_that_follows_the_limit_leaves_the_limit_alone():
    plan, _ = planned("generic", "cpu: 0.5, memory: 3900 MiB", deployment(SHARE, request="2Gi", limit="4000Mi"))
    assert memory_in(plan) == ("4000Mi", None)
    top = "policy: {may_change: [limits]}"
    plan, _ = planned("generic", USAGE, deployment(SHARE, request="4Gi", limit="4Gi"), top=top)
    assert memory_in(plan) == ("3584Mi", None)  # 3 GiB and 15%


def test_and_gets_no_patch_past_it():
    pods = deployment(SHARE, request="2Gi", limit="4Gi")
    assert not checked("generic", "cpu: 0.5, memory: 5 GiB", pods)[1].ok
    plan, server = planned("generic", "cpu: 0.5, memory: 5 GiB", pods)
    assert (server.current.action, plan.patches) == ("increase", [])
    assert "is a share of its memory limit" in plan.services["app"].warnings[0].message


def with_a_claim():
    pods = deployment()
    pods["spec"]["template"]["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    return pods


@pytest.mark.parametrize("pods", [stateful_set(), with_a_claim(), cluster()])
def test_a_stateful_workload_keeps_its_memory_and_says_what_would_be_freed(pods):
    plan, server = planned("generic", USAGE, pods)
    assert server.memory_mib == 16384
    said = "it is stateful, so it keeps its memory; `may_change: [memory]` would free 45 GiB"
    assert said in [note.message for note in plan.services["app"].notes]
    assert planned("generic", USAGE, pods, top=MAY_CHANGE)[1].memory_mib == 1024
    assert planned("generic", USAGE, pods, lines=["stateless: true"])[1].memory_mib == 1024


def test_so_does_a_store_with_no_manifest():
    today = "proposed: {server: {nodes: 2, vcpu: 8, memory: 32 GiB}}"
    sizes = [role("postgresql", "cpu: 1, working_set: 1 GiB", today, top=top) for top in ("", MAY_CHANGE)]
    assert [(server.vcpu, server.memory_mib) for server in sizes] == [(1, 32768), (1, 2048)]
