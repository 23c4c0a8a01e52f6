"""Kubernetes manifests. The load fills 6 vCPU, so it takes two survivors of 3."""

import json
from pathlib import Path

import pytest
import yaml

import sizer
from sizer import limits
from tests.deployed.terraform.test_plans import plan_of
from tests.helpers import codes, load, refusal, run, size, workload, write

APP = {"name": "keycloak", "resources": {"requests": {"cpu": "3", "memory": "2Gi"}}}
SECRET = {"apiVersion": "v1", "data": {"password": "CANARY"}, "kind": "Secret", "metadata": {"name": "login"}}
ZONE = "topology.kubernetes.io/zone"


def manifest(kind, spec, **metadata):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": "login", **metadata}, "spec": spec}


def deployment(replicas=3, kind="Deployment", metadata=None, **pod):
    return manifest(kind, {"replicas": replicas, "template": {"spec": {"containers": [APP], **pod}}}, **metadata or {})


def scaler(kind="HorizontalPodAutoscaler", target=None, metadata=None, **spec):
    return manifest(kind, {"scaleTargetRef": {"name": "login", **(target or {})}, **spec}, **metadata or {})


def in_zones(*terms):
    listed = [{"matchExpressions": [{"key": key, "operator": "In", "values": list(zones)}]} for key, zones in terms]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": listed}}
    return deployment(affinity={"nodeAffinity": required})


def gate(entry="Deployment/login"):
    return workload(
        "keycloak",
        "logins: 90",
        f"proposed: {{server: {{kubernetes: {entry}}}}}",
        top="policy: {zones: 3, survive: zone}",
    )


def saved(*objects, file="k.yaml"):
    return write(file, yaml.safe_dump_all([SECRET, *objects]))


def checked(against, entry="Deployment/login"):
    return sizer.check(sizer.load_workload(gate(entry)), against=against, strict=True).workloads[0].services["app"]


IN_SSO = deployment(metadata={"namespace": "sso"})
VERTICAL = {"targetRef": {"kind": "Deployment", "name": "login"}}


@pytest.mark.parametrize(
    ("bad", "good"),
    [
        ([deployment(None)], [deployment()]),
        ([deployment(), scaler(maxReplicas=9)], [deployment(None), scaler(minReplicas=3, maxReplicas=9)]),
        ([deployment(), scaler()], [deployment(), scaler(target={"kind": "StatefulSet"})]),
        ([IN_SSO, scaler()], [IN_SSO, scaler(metadata={"namespace": "other"})]),
        ([deployment(), scaler()], [deployment(), scaler(metadata={"annotations": {"helm.sh/hook": "test"}})]),
        ([deployment(), scaler("ScaledObject")], [deployment(), scaler("ScaledObject", minReplicaCount=3)]),
        ([deployment(), scaler("ScaledObject", minReplicaCount=3, idleReplicaCount=0)], [deployment()]),
        ([deployment(nodeSelector={ZONE: "a"})], [deployment(nodeSelector={"disk": "ssd"})]),
        ([in_zones((ZONE, "ab"))], [in_zones((ZONE, "ab"), (ZONE, "c"))]),
        ([in_zones((ZONE, "a"))], [in_zones((ZONE, "a"), ("disk", ["ssd"]))]),
        ([deployment(nodeName="one")], [deployment()]),
        (
            [
                deployment(
                    containers=[{"name": "logs", "resources": {"requests": {"cpu": 1, "memory": "2Gi"}}}],
                    initContainers=[APP],
                )
            ],
            [deployment(initContainers=[APP | {"restartPolicy": "Always"}])],
        ),
        (
            [
                deployment(
                    containers=[{"resources": {"requests": {"cpu": "2"}, "limits": {"cpu": "3", "memory": "2e9"}}}]
                )
            ],
            [deployment(containers=[{"resources": {"limits": {"cpu": "3000m", "memory": "2e9"}}}])],
        ),
        (
            [deployment(), manifest("VerticalPodAutoscaler", VERTICAL)],
            [deployment(), manifest("VerticalPodAutoscaler", VERTICAL | {"updatePolicy": {"updateMode": "Off"}})],
        ),
    ],
)
def test_twins(bad, good):
    assert (checked(saved(*bad)).ok, checked(saved(*good)).ok) == (False, True)


def test_the_ceiling_is_the_autoscalers():
    against = saved(deployment(), scaler("ScaledObject"))
    assert checked(against, "Deployment/login, count: ceiling").roles["server"].proposed.nodes == 100


def test_a_stateful_set_and_the_operators_resource():
    assert checked(saved(deployment(kind="StatefulSet")), "statefulset/login").ok
    operator = manifest("Keycloak", {"resources": {"limits": {"cpu": "3", "memory": "8Gi"}}})
    assert size(checked(saved(operator), "Keycloak/login").roles["server"].proposed) == (1, 3, 1700)


AS_LIST = {"apiVersion": "v1", "items": [SECRET, deployment()], "kind": "List"}
CLEAN = yaml.safe_dump(deployment())
DEEP = "apiVersion: v1\nkind: CustomResourceDefinition\nspec: " + "{a: " * 100 + "!!binary AA==" + "}" * 100


@pytest.mark.parametrize(
    "text",
    [
        yaml.safe_dump(AS_LIST).encode(),
        json.dumps(AS_LIST, indent=4).encode(),
        json.dumps(deployment()).encode(),
        f"Pulled: charts/login\n---\n---\n# only a comment\n---\n{CLEAN}---\n".replace("\n", "\r\n").encode("utf-16"),
        f"{DEEP}\n---\n{CLEAN}".encode(),
        CLEAN.replace("  replicas: 3", "  replicas: 1\n  replicas: 3").encode(),
    ],
)
def test_streams_as_tools_print_them(text):
    Path("k.yaml").write_bytes(text)
    assert size(checked("k.yaml").roles["server"].proposed) == (3, 3, 2048)


@pytest.mark.parametrize(
    ("objects", "entry", "message"),
    [
        ([deployment()], "Deployment/logn", "did you mean 'Deployment/login'"),
        ([deployment()], "login", "KIND/NAME"),
        ([IN_SSO], "other/Deployment/login", "matches nothing"),
        ([IN_SSO, deployment(metadata={"namespace": "b"})], "Deployment/login", "write NAMESPACE/Deployment/login"),
        ([deployment()], "Secret/login", "doesn't know the kind"),
        ([deployment()], "Deployment/login, container: keyclock", "did you mean 'keycloak'"),
        ([deployment("CANARY")], "Deployment/login", "spec.replicas isn't a valid size"),
        (
            [deployment(containers=[{"resources": {"limits": {"cpu": 3, "memory": "512m"}}}])],
            "Deployment/login",
            "512Mi",
        ),
    ],
)
def test_faults_name_their_cause_and_no_secret(objects, entry, message):
    said = refusal(checked, saved(*objects), entry)
    assert (said.startswith("w.yaml:6:"), message in said, "CANARY" in said) == (True, True, False)


def test_a_namespace_picks_one_of_two():
    assert checked(saved(IN_SSO, deployment(1, metadata={"namespace": "b"})), "sso/Deployment/login").ok


def test_a_chart_that_isnt_rendered():
    assert "{{ }}" in refusal(checked, write("k.yaml", CLEAN.replace("replicas: 3", "replicas: {{ .Values.n }}")))


def test_the_limit_of_size(monkeypatch):
    monkeypatch.setattr(limits, "MANIFEST_BYTES", 100)
    assert "over the limit" in refusal(checked, saved(deployment()))


def test_an_annotation_lands_on_the_count_from_a_subfolder(monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(Path.cwd()))
    Path("deploy").mkdir()
    monkeypatch.chdir("deploy")
    against = saved(deployment(), scaler(minReplicas=2))
    line = Path(against).read_text().splitlines().index("  minReplicas: 2") + 1
    assert (
        f"::error file=deploy/k.yaml,line={line},"
        in run("check", gate(), "--against", against, "-f", "github", exits=1).stdout
    )


def test_one_stack_in_several_files():
    write("w.yaml", """
        policy: {max_utilization: 100%}
        services:
          login: {profile: keycloak, inputs: {logins: 90}, proposed: {server: {kubernetes: Deployment/login}}}
          edge: {profile: nginx, inputs: {tps: 1}, proposed: {server: {terraform: vsphere_virtual_machine.e}}}
    """)  # fmt: skip
    machines = {f"vsphere_virtual_machine.e[{n}]": {"num_cpus": 1, "memory": 1024} for n in range(2)}
    both = ["--against", saved(deployment()), "--against", plan_of(machines)]
    assert "PASS: both roles" in run("check", "w.yaml", *both).stdout
    assert "help: pass --against with the output of `terraform" in run("check", "w.yaml", *both[:2], exits=2).stderr
    assert (
        "is in both"
        in run("check", "w.yaml", *both, "--against", saved(deployment(), file="again.yaml"), exits=2).stderr
    )
    autoscaler = {"spec": [{"max_replicas": 9, "scale_target_ref": [{"kind": "Deployment", "name": "login"}]}]}
    plan_of(machines | {"kubernetes_horizontal_pod_autoscaler_v2.h": autoscaler})
    assert "FAIL: login.server " in run("check", "w.yaml", *both, exits=1).stdout


def test_a_user_can_add_a_kind_and_it_gets_the_autoscalers(monkeypatch):
    write("own/kubernetes/resources.yaml", "resources: {Rollout: {extends: Deployment}}")
    monkeypatch.setenv("SIZER_PROFILES", "own")
    against = saved(deployment(kind="Rollout"), scaler(target={"kind": "Rollout"}, minReplicas=5))
    assert checked(against, "Rollout/login").roles["server"].proposed.nodes == 5


def test_a_forecast_takes_manifests_and_says_what_it_assumes():
    loaded = load("keycloak", "logins: 90", "proposed: {server: {kubernetes: Deployment/login}}",
                  top="policy: {zones: 3, survive: zone}\ngrowth: {rate: 10%, years: 1}")  # fmt: skip
    result = sizer.forecast(loaded, against=[saved(deployment())])
    assert result.services["app"].roles["server"].runs_out_month == 1
    assert "assumed" in codes(result.final.services["app"].notes)


@pytest.mark.parametrize(
    "value",
    ["*CANARY", "!CANARY x", "&CANARY [", '"CANARY', "@CANARY", "%CANARY", '"\\CANARY"', "a: CANARY: b", "{{CANARY}"],
)
@pytest.mark.parametrize("as_workload", [False, True])
def test_invalid_yaml_is_never_quoted(value, as_workload):
    file = write("k.yaml", f"{CLEAN}password: {value}\nreplicas: *x\n")
    said = run(*(["plan", file] if as_workload else ["check", gate(), "--against", file]), exits=2).stderr
    assert (said.startswith("k.yaml:"), "CANARY" in said) == (True, False)
