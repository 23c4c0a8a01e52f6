"""Autoscalers as the gate reads them, and the patches that write a plan back."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.helpers import ROOT, refusal, run, verdict, workload, write

POLICY = "policy: {max_utilization: 70%, zones: 3, survive: zone, autoscale: {ramp: 10%}}"
PROPOSED = "proposed: {server: {kubernetes: %s/app, container: app}}"
SIDECAR = {"name": "mesh", "image": "mesh", "resources": {"requests": {"cpu": "250m"}}}
MEMORY = {
    "type": "Resource",
    "resource": {"name": "memory", "target": {"type": "Utilization", "averageUtilization": 90}},
}
QUEUE = {"type": "External", "external": {"metric": {"name": "q", "selector": {"matchLabels": {"v": "1"}}}}}
BROKER = {"type": "rabbitmq", "metadata": {"host": "amqp://user:CANARY@queue"}}


def pods(kind="Deployment", *others, resources=None, **spec):
    resources = resources or {"requests": {"cpu": "1", "memory": "1Gi"}}
    app = {"name": "app", "image": "app", "env": [{"name": "KEY", "value": "CANARY"}], "resources": resources}
    version = "argoproj.io/v1alpha1" if kind == "Rollout" else "apps/v1"
    spec = {"template": {"spec": {"containers": [*others, app]}}} | spec
    return {"apiVersion": version, "kind": kind, "metadata": {"name": "app", "namespace": "shop"}, "spec": spec}


def cpu(percent=41, container=None, **target):
    metric = {"name": "cpu", "target": target or {"type": "Utilization", "averageUtilization": percent}}
    if container:
        return {"type": "ContainerResource", "containerResource": metric | {"container": container}}
    return {"type": "Resource", "resource": metric}


def hpa(*metrics, version="v2", kind="Deployment", **spec):
    spec = {"scaleTargetRef": {"kind": kind, "name": "app"}, "minReplicas": 12, "maxReplicas": 45} | spec
    metadata = {"name": "scaler", "namespace": "shop"}
    head = {"apiVersion": f"autoscaling/{version}", "kind": "HorizontalPodAutoscaler", "metadata": metadata}
    return head | {"spec": spec | ({"metrics": list(metrics)} if metrics else {})}


def keda(*others, percent="41", **spec):
    triggers = [*others, {"type": "cpu", "metricType": "Utilization", "metadata": {"value": percent}}]
    spec = {
        "scaleTargetRef": {"name": "app"},
        "minReplicaCount": 12,
        "maxReplicaCount": 45,
        "triggers": triggers,
    } | spec
    return {
        "apiVersion": "keda.sh/v1alpha1",
        "kind": "ScaledObject",
        "metadata": {"name": "scaler", "namespace": "shop"},
        "spec": spec,
    }


def quota(count):
    return {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": {"pods": count}}}


def manifests(*objects):
    return write("m.yaml", "---\n".join(map(yaml.safe_dump, objects)))


def settings_of(found):
    scaler = found.proposed.autoscale
    return (scaler.min_nodes, scaler.max_nodes, scaler.target_utilization) if scaler else found.proposed.nodes


@pytest.mark.parametrize(
    ("objects", "settings", "ok"),
    [
        ([pods(), hpa(cpu(), MEMORY)], (12, 45, 0.41), True),
        ([pods(), hpa(version="v1", targetCPUUtilizationPercentage=41)], (12, 45, 0.41), True),
        ([pods(), hpa(cpu(averageValue="410m"))], (12, 45, 0.41), True),
        ([pods(), hpa(cpu(), behavior={"scaleUp": {"tolerance": "0.2"}})], (12, 45, 0.41), False),
        ([pods("Deployment", SIDECAR), hpa(cpu(32))], (12, 45, 0.4), True),
        ([pods("Deployment", SIDECAR), hpa(cpu(container="app"))], (12, 45, 0.41), True),
        ([pods(), hpa(cpu()), quota(30)], (12, 30, 0.41), False),
        ([pods(), keda(BROKER)], (12, 45, 0.41), True),
        ([pods(), keda(idleReplicaCount=0)], (0, 45, 0.41), False),
        ([pods("Deployment", SIDECAR), hpa(cpu(container="mesh"))], 12, False),
        ([pods("Deployment", {"name": "bare"}), hpa(cpu())], 12, False),
        ([pods(), hpa(MEMORY)], 12, False),
        ([pods(), hpa(cpu(), behavior={"scaleUp": {"selectPolicy": "Disabled"}})], 12, False),
        ([pods(replicas=0), hpa(cpu())], 0, False),
        ([pods(replicas=20), hpa(cpu()), keda()], 12, False),
        ([pods(), hpa(minReplicas=45)], 45, True),
        ([pods(strategy={"type": "Recreate"}), hpa(cpu())], (12, 45, 0.41), False),
    ],
)
def test_what_the_gate_reads(objects, settings, ok):
    found = verdict("generic", "cpu: 20", PROPOSED % "Deployment", top=POLICY, against=manifests(*objects))
    assert (settings_of(found), found.ok) == (settings, ok)


def terraform(**resources):
    listed = [
        {"address": f"{type}.app", "mode": "managed", "type": type, "name": "app", "values": values}
        for type, values in resources.items()
    ]
    return write("plan.json", {"planned_values": {"root_module": {"resources": listed}}})


@pytest.mark.parametrize(("percent", "ok"), [(41, True), (42, False)])
def test_terraforms_pod_autoscaler(percent, ok):
    container = {"name": "app", "resources": [{"requests": {"cpu": "1", "memory": "1Gi"}}]}
    metric = {"resource": [{"name": "cpu", "target": [{"average_utilization": percent}]}]}
    scaler = {"scale_target_ref": [{"kind": "Deployment", "name": "app"}], "min_replicas": 12, "max_replicas": 45}
    plan = terraform(
        kubernetes_deployment_v1={
            "metadata": [{"name": "app"}],
            "spec": [{"template": [{"spec": [{"container": [container]}]}]}],
        },
        kubernetes_horizontal_pod_autoscaler_v2={"spec": [scaler | {"metric": [metric]}]},
    )
    proposed = "proposed: {server: {terraform: kubernetes_deployment_v1.app}}"
    found = verdict("generic", "cpu: 20", proposed, top=POLICY, against=plan)
    assert (settings_of(found), found.ok) == ((12, 45, percent / 100), ok)


@pytest.mark.parametrize(
    ("least", "stated", "settings"),
    [(12, "", 12), (12, "min_nodes: 12", (12, 45, 0.41)), (3, "min_nodes: 12", (3, 45, 0.41))],
)
def test_another_autoscaler_is_stated_but_never_overrules_the_file(least, stated, settings):
    plan = terraform(aws_autoscaling_group={"min_size": least, "max_size": 45})
    autoscale = stated and f", autoscale: {{{stated}, target_utilization: 41%}}"
    proposed = f"proposed: {{server: {{terraform: aws_autoscaling_group.app, vcpu: 1, memory: 1 GiB{autoscale}}}}}"
    assert settings_of(verdict("generic", "cpu: 20", proposed, top=POLICY, against=plan)) == settings


def test_a_stated_autoscaler_needs_a_maximum():
    def judged(more):
        autoscale = "autoscale: {min_nodes: 12, target_utilization: 41%}"
        proposed = f"proposed: {{server: {{kubernetes: Deployment/app, {autoscale}{more}}}}}"
        return verdict("generic", "cpu: 20", proposed, top=POLICY, against=manifests(pods(replicas=12)))

    assert "state it as `nodes`" in refusal(judged, "")
    assert settings_of(judged(", nodes: 45")) == (12, 45, 0.41)


def test_init_gives_an_autoscaled_workload_its_policy():
    assert "autoscale: {ramp: observed}" in run("init", "--from", manifests(pods(), hpa())).stdout
    assert "autoscale" not in run("init", "--from", manifests(pods())).stdout


def applied(file, against="m.yaml"):
    """Give the patches' warnings, and write the manifests as the real kustomize leaves them."""
    if not (shutil.which("kustomize") or os.environ.get("SIZER_REQUIRE_KUBERNETES")):
        pytest.skip("kustomize isn't installed; .ci/run installs it")
    run("check", file, "--against", against, exits=1)
    warnings = run("plan", file, "--against", against, "-f", "kubernetes", "-o", "patches.yaml").stderr
    assert "CANARY" not in Path("patches.yaml").read_text()
    write("kustomization.yaml", {"resources": [against], "patches": [{"path": "patches.yaml"}]})
    Path("after.yaml").write_bytes(subprocess.run(["kustomize", "build"], capture_output=True, check=True).stdout)
    return warnings


SMALL = {"limits": {"cpu": "500m", "memory": "512Mi"}}
REFERRING = pods("Rollout") | {"spec": {"replicas": 2, "workloadRef": {"kind": "Deployment", "name": "app"}}}
LIMIT_RANGE = {
    "apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "r", "namespace": "shop"},
    "spec": {"limits": [{"type": "Container", "default": {"memory": "600Mi"}}]},
}  # fmt: skip
FAILING = {
    "fixed, with only limits": [pods(resources=SMALL, replicas=2)],
    "a default limit": [pods(resources={"requests": {"cpu": "1"}}, replicas=2), LIMIT_RANGE],
    "a stateful set": [pods("StatefulSet", replicas=12), hpa(cpu(80), kind="StatefulSet")],
    "in parallel": [pods("StatefulSet", podManagementPolicy="Parallel"), hpa(cpu(80), kind="StatefulSet")],
    "other metrics": [pods(), hpa(MEMORY, cpu(80), QUEUE, maxReplicas=20)],
    "no metrics": [pods(), hpa()],
    "version 1": [pods(), hpa(version="v1")],
    "a sidecar": [pods("Deployment", SIDECAR, resources=SMALL), hpa(cpu(60))],
    "one container's value": [pods("Deployment", SIDECAR), hpa(cpu(container="app", averageValue="900m"))],
    "a tolerance": [pods(), hpa(cpu(), behavior={"scaleUp": {"tolerance": "0.3"}})],
    "scale-up disabled": [pods(), hpa(cpu(), behavior={"scaleUp": {"selectPolicy": "Disabled"}})],
    "a sidecar with no request": [pods("Deployment", {"name": "bare"}), hpa(cpu())],
    "KEDA": [pods(), keda(BROKER, percent="80")],
    "a rollout": [pods("Rollout", SIDECAR, resources=SMALL), hpa(cpu(80), kind="Rollout")],
    "a rollout that refers": [REFERRING, pods(resources=SMALL, replicas=0)],
}


@pytest.mark.parametrize("policy", [POLICY, "policy: {max_utilization: 70%}"], ids=["autoscaled", "fixed"])
@pytest.mark.parametrize("name", FAILING)
def test_the_patches_make_failing_manifests_pass_and_lose_nothing(name, policy):
    objects = FAILING[name]
    file = workload("generic", "cpu: 20, memory: 800 MiB", PROPOSED % objects[0]["kind"], top=policy)
    before = Path(manifests(*objects)).read_text()
    assert "not-patched" not in applied(file)
    run("check", file, "--against", "after.yaml")
    after = Path("after.yaml").read_text()
    for kept in ("CANARY", "image:", "name: memory", "External"):
        assert after.count(kept) >= before.count(kept)
    assert 'v: "1"' in after or "External" not in before


@pytest.mark.parametrize(
    ("other", "spec", "said"),
    [
        (
            [quota(20)],
            {},
            "is kept, since with a patch to 45 × 1 vCPU, 1 GiB, a quota",
        ),
        ([], {"strategy": {"type": "Recreate"}}, "will still fail `check`"),
    ],
)
def test_what_no_patch_mends_is_said(other, spec, said):
    file = workload("generic", "cpu: 20", PROPOSED % "Deployment", top=POLICY)
    manifests(pods(**spec), hpa(cpu(80)), *other)
    assert said in applied(file)
    run("check", file, "--against", "after.yaml", exits=1)


def test_the_namespace_example():
    shutil.copytree(ROOT / "examples" / "namespace", ".", dirs_exist_ok=True)
    assert applied("workload.yaml", "running.yaml") == ""
    run("check", "workload.yaml", "--against", "after.yaml", "--strict")


def test_a_trigger_that_no_patch_can_single_out_leaves_its_role_with_none():
    file = workload("generic", "cpu: 20", PROPOSED % "Deployment", top=POLICY)
    manifests(pods(), keda(BROKER, BROKER, percent="80"))
    assert "no patch can change one of the triggers" in applied(file)
    assert list(yaml.safe_load_all(Path("patches.yaml").read_text())) == []


def test_pods_with_no_requests_get_some():
    file = workload("generic", "cpu: 1, memory: 890 MiB", PROPOSED % "Deployment", "pin: {server: {vcpu: 500m}}")
    patch = yaml.safe_load(
        run("plan", file, "--against", manifests(pods(resources={"claims": []}, replicas=2)), "-f", "kubernetes").stdout
    )
    container = {"name": "app", "resources": {"requests": {"cpu": "500m", "memory": "1Gi"}}}
    assert patch["spec"] == {"template": {"spec": {"containers": [container]}}, "replicas": 3}


def test_patches_need_manifests_and_a_role_that_names_one():
    file = workload("generic", "cpu: 1", PROPOSED % "StatefulSet")
    assert "--against" in run("plan", file, "-f", "kubernetes", exits=2).stderr
    assert "matches nothing" in run("plan", file, "-f", "kubernetes", "--against", manifests(pods()), exits=2).stderr
    assert (
        "no role names"
        in run("plan", workload("generic", "cpu: 1"), "-f", "kubernetes", "--against", "m.yaml", exits=2).stderr
    )


def test_no_patch_makes_a_pod_that_the_cluster_would_refuse():
    most = LIMIT_RANGE | {"spec": {"limits": [{"type": "Container", "max": {"memory": "1Gi"}}]}}
    other = pods(replicas=2) | {"metadata": {"name": "other"}}
    second = "#\n  b: {profile: generic, inputs: {cpu: 2}, proposed: {server: {kubernetes: Deployment/other}}}"
    file = workload("generic", "cpu: 1, memory: 2 GiB", PROPOSED % "Deployment", top=second)
    result = run("plan", file, "--against", manifests(pods(), other, most), "-f", "kubernetes")
    assert [patch["metadata"]["name"] for patch in yaml.safe_load_all(result.stdout)] == ["other"]
    assert "Deployment/app has no patch" in result.stderr


def scale_up(*policies, **more):
    listed = [{"type": type, "value": value, "periodSeconds": seconds} for type, value, seconds in policies]
    return [pods(), hpa(cpu(), behavior={"scaleUp": {"policies": listed, **more}})]


@pytest.mark.parametrize(
    ("objects", "ok"),
    [
        (scale_up(("Pods", 1, 60)), True),
        (scale_up(("Pods", 1, 75)), False),
        (scale_up(("Pods", 5, 1800)), True),
        (scale_up(("Pods", 1, 60), stabilizationWindowSeconds=60), False),
        (scale_up(stabilizationWindowSeconds=299), True),
        (scale_up(stabilizationWindowSeconds=300), False),
        (scale_up(("Percent", 34, 600)), True),  # 12 × 1.34 is 16.08
        (scale_up(("Percent", 33, 600)), False),
        (scale_up(("Pods", 1, 600), ("Pods", 5, 600)), True),
        (scale_up(("Pods", 1, 600), ("Pods", 5, 600), selectPolicy="Min"), False),
    ],
)
def test_scale_up_rules_must_add_the_ramps_five_pods_in_five_minutes(objects, ok):
    """A tenth of 20 vCPU, at 41%, is 4.9 pods."""
    found = verdict("generic", "cpu: 20", PROPOSED % "Deployment", top=POLICY, against=manifests(*objects))
    assert found.ok == ok
    if not ok:  # 20 ÷ 70% takes 29 pods, which 44 leave
        assert ("the ramp needs 5" in found.failures[0].message, found.smallest_change is not None) == (True, True)


def marked(**markers):
    one = pods()
    one["spec"]["template"]["metadata"] = {
        "annotations": {key.replace("_", "/"): text for key, text in markers.items()}
    }
    return one


def namespace(**labels):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": labels}}


ISTIO = {"sidecar.istio.io_inject": "true"}
MESHED = namespace(**{"istio-injection": "enabled"})


@pytest.mark.parametrize(
    ("objects", "target"),
    [
        ([marked(**ISTIO)], 0.33),
        ([marked(**ISTIO, **{"sidecar.istio.io_proxyCPU": "500m"})], 0.45),
        ([pods(), MESHED], 0.33),
        ([pods(), namespace(**{"istio.io/rev": "stable"})], 0.33),
        ([marked(**{"sidecar.istio.io_inject": "false"}), MESHED], 0.3),
        ([pods("Deployment", SIDECAR | {"name": "istio-proxy"}), MESHED], 0.375),
    ],
)
def test_an_injected_sidecar_counts_toward_the_target(objects, target):
    against = manifests(*objects, hpa(cpu(30)))
    assert settings_of(verdict("generic", "cpu: 20", PROPOSED % "Deployment", top=POLICY, against=against))[2] == target


@pytest.mark.parametrize("marker", [{"linkerd.io_inject": "enabled"}, {"dapr.io_enabled": "true"}])
@pytest.mark.parametrize(("container", "failures"), [(None, ["capacity-at-risk"]), ("app", [])])
def test_a_sidecar_of_no_known_size_puts_a_whole_pods_target_at_risk(marker, container, failures):
    against = manifests(marked(**marker), hpa(cpu(41, container)))
    found = verdict("generic", "cpu: 20", PROPOSED % "Deployment", top=POLICY, against=against)
    assert [one.constraint for one in found.failures] == failures


@pytest.mark.parametrize(("down", "ok"), [(4, True), (5, False)])
def test_a_rollout_under_a_ceiling_is_judged_at_the_pods_that_run(down, ok):
    """6 vCPU at 60% runs 10 pods, of which 6 must be left."""
    against = manifests(pods(strategy={"rollingUpdate": {"maxUnavailable": down}}), hpa(cpu(60), minReplicas=2))
    proposed = "proposed: {server: {kubernetes: Deployment/app, count: ceiling}}"
    assert verdict("generic", "cpu: 6", proposed, top="policy: {max_utilization: 70%}", against=against).ok == ok


def test_a_refused_patch_changes_nothing_that_another_services_check_sees():
    """The first would take 3 × 2.3 GiB of the quota's 8, and so crowd out the second."""
    most = LIMIT_RANGE | {"spec": {"limits": [{"type": "Container", "max": {"memory": "1Gi"}}]}}
    room = quota(0) | {"spec": {"hard": {"requests.memory": "8Gi"}}}
    other = pods(replicas=2) | {"metadata": {"name": "other"}}
    second = "#\n  b: {profile: generic, inputs: {cpu: 2}, pin: {server: {vcpu: 1}}"
    second += ", proposed: {server: {kubernetes: Deployment/other}}}"
    file = workload("generic", "cpu: 1, memory: 2 GiB", PROPOSED % "Deployment", top=second)
    said = run("plan", file, "--against", manifests(pods(replicas=3), other, most, room), "-f", "kubernetes").stderr
    assert [line.split(": ")[1] for line in said.splitlines() if "not-patched" in line] == ["app"]
