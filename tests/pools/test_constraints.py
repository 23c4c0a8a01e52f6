"""What a cluster's pods ask of their hosts. Nine Nodes of 8 vCPU in three zones could otherwise go down to three."""

from pathlib import Path

import pytest
import yaml

from tests.helpers import run, run_json, unwrapped, write

ZONE, HOST = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
MACHINES = {"from": "aws", "allow": ["m6i.*"], "prices": "list"}


def thing(kind, name, spec, status=None, **metadata):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec, "status": status}


def node(number, labels=None, taints=(), room=None):
    own = {HOST: f"h{number}", ZONE: "abc"[number % 3], "node.kubernetes.io/instance-type": "m6i.2xlarge"}
    own |= {"kubernetes.io/arch": "amd64", "disk.example.com/zone": "abc"[number % 3]}
    allocatable = {"cpu": "8", "memory": "29Gi", "pods": "110", **(room or {})}
    return thing(
        "Node", f"h{number}", {"taints": list(taints)}, {"allocatable": allocatable}, labels=own | (labels or {})
    )


def spec(cpu="100m", container=None, **more):
    resources = {"requests": {"cpu": cpu, "memory": "128Mi"}}
    return {"containers": [{"name": "app", "resources": resources, **(container or {})}], **more}


def controller(name, replicas, pod_spec, kind="Deployment", **more):
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec}
    return thing(kind, name, {"replicas": replicas, "template": template, **more})


def pod(owner, number, pod_spec, kind="StatefulSet", host=None):
    own = {"labels": {"app": owner}, "ownerReferences": [{"kind": kind, "name": owner}]}
    return thing("Pod", f"{owner}-{number}", pod_spec | {"nodeName": f"h{number if host is None else host}"}, **own)


def with_claim(owner, number, key=ZONE, value=None, host=None, cpu="100m", **source):
    """A Pod, its claim and its volume, which is in the Pod's own zone by default."""
    name, at = f"data-{owner}-{number}", number if host is None else host
    term = {"matchExpressions": [{"key": key, "operator": "In", "values": [value or "abc"[at % 3]]}]}
    affinity = {"nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}} if key else {}
    mounted = spec(cpu, volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": name}}])
    claim = thing("PersistentVolumeClaim", name, {"volumeName": f"pv-{name}"})
    return [pod(owner, number, mounted, host=at), claim, thing("PersistentVolume", f"pv-{name}", affinity | source)]


def term(app, topology=HOST, **more):
    return {REQUIRED: [{"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": topology, **more}]}


NODES = [node(number) for number in range(9)]
LOGIN = [controller("login", 3, spec()), *(pod("login", number, spec(), "Deployment") for number in range(3))]


def files(*objects, nodes=NODES, services=None, proposed=None, **pool):
    app = {"profile": "generic", "inputs": {"cpu": 0.05}, "proposed": {"server": {"kubernetes": "Deployment/login"}}}
    main = {"platform": "kubernetes", "proposed": proposed or {"kubernetes": {}}, **pool}
    document = {"policy": {"zones": 3}, "pools": {"main": main}, "services": {"app": app, **(services or {})}}
    return write("w.yaml", document), "--against", write("m.yaml", yaml.safe_dump_all([*nodes, *LOGIN, *objects]))


def planned(*objects, **options):
    return run_json("plan", *files(*objects, **options))["pools"]["main"]


def blocked_by(pool):
    return " ".join(warning["message"] for warning in pool["warnings"] if warning["code"] == "scale-down-blocked")


def host_path(**mount):
    mounts = {"volumeMounts": [{"name": "logs", **mount}]}
    return spec(container=mounts, volumes=[{"name": "logs", "hostPath": {"path": "/var/log"}}])


def spread(key, **more):
    constraint = {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {}}
    return spec(topologySpreadConstraints=[constraint | more])


BLOCKING = {
    "schedulerName": spec(schedulerName="volcano"),
    "resourceClaims": spec(resourceClaims=[{"name": "gpu"}]),
    "a writable hostPath": host_path(),
    "a volume of the kind gcePersistentDisk": spec(volumes=[{"name": "d", "gcePersistentDisk": {"pdName": "d"}}]),
    "podAffinity": spec(affinity={"podAffinity": term("login")}),
    "podAntiAffinity to another workload": spec(affinity={"podAntiAffinity": term("login")}),
    "podAntiAffinity by rack": spec(affinity={"podAntiAffinity": term("x", "rack")}),
    "topologySpreadConstraints by rack": spread("rack"),
    "nodeSelector": spec(nodeSelector={HOST: "h4"}),
    "save `pv,pvc` too": spec(volumes=[{"name": "d", "persistentVolumeClaim": {"claimName": "gone"}}]),
    "the unknown field rackPolicy": spec(rackPolicy="SECRET"),
}


@pytest.mark.parametrize("cause", BLOCKING)
@pytest.mark.parametrize("is_a_pod", [False, True])
def test_what_blocks_scale_down_is_named_with_its_workload_unless_that_is_movable(cause, is_a_pod):
    own = pod("x", 4, BLOCKING[cause]) if is_a_pod else controller("x", 1, BLOCKING[cause], "StatefulSet")
    pool = planned(own, machines=MACHINES)
    assert (pool["hosts"], pool["machine"], pool["bound_by"]) == (9, "m6i.2xlarge", "blocked")
    assert cause in blocked_by(pool) and "StatefulSet/x" in blocked_by(pool) and "SECRET" not in str(pool)
    assert planned(own, movable=["statefulset/*"])["hosts"] == 3
    assert planned(own, movable=["other/StatefulSet/x"])["hosts"] == 9


def test_a_template_with_a_node_name_blocks_and_a_running_pod_does_not():
    assert "nodeName" in blocked_by(planned(controller("x", 1, spec(nodeName="h4"))))
    assert planned(pod("x", 4, spec()))["hosts"] == 3


AGENT = controller("agent", None, host_path() | {"nodeSelector": {HOST: "h4"}}, "DaemonSet")
COMPLETE = {"type": "Complete", "status": "True"}
HARMLESS = {
    "the default scheduler": [controller("x", 2, spec(schedulerName="default-scheduler", priorityClassName="high"))],
    "a hostPath that is only read": [pod("x", 1, host_path(readOnly=True))],
    "an add-on that is known to move": [
        thing("Deployment", "ama-logs-rs", {"template": {"spec": host_path()}}, namespace="kube-system")
    ],
    "a DaemonSet, wherever it runs": [AGENT],
    "an affinity to a DaemonSet": [AGENT, controller("x", 1, spec(affinity={"podAffinity": term("agent")}))],
    "an anti-affinity to nothing that runs": [controller("x", 2, spec(affinity={"podAntiAffinity": term("gone")}))],
    "a volume with no affinity": with_claim("x", 0, key=None),
    "a driver's own label for the zone": [own for n in range(3) for own in with_claim("x", n, "disk.example.com/zone")],
    "a workload with no pods": [controller("x", 0, BLOCKING["schedulerName"])],
    "a hard spread by zone": [controller("x", 6, spread(ZONE))],
    "a Job that has finished": [
        thing("Job", "x", {"template": {"spec": spec("7")}, "parallelism": 9}, {"conditions": [COMPLETE]})
    ],
}


@pytest.mark.parametrize("name", HARMLESS)
def test_what_is_harmless_blocks_nothing(name):
    pool = planned(*HARMLESS[name])
    assert (pool["hosts"], pool["warnings"], pool["current"]["ok"]) == (3, [], True)


def test_a_taint_that_only_prefers_blocks_nothing():
    def with_taint(effect):
        return planned(nodes=[*NODES[:8], node(8, taints=[{"key": "team", "effect": effect}])])

    assert with_taint("PreferNoSchedule")["hosts"] == 3
    assert "the taint team" in blocked_by(with_taint("NoExecute"))


def test_a_control_plane_node_that_takes_pods_blocks():
    pool = planned(nodes=[*NODES[:8], node(8, {"node-role.kubernetes.io/etcd": "true"})])
    assert (pool["hosts"], "node-role.kubernetes.io/etcd: h8" in blocked_by(pool)) == (9, True)


def test_a_pod_with_a_claim_needs_a_memory_request():
    objects = with_claim("x", 0, key=None)
    del objects[0]["spec"]["containers"][0]["resources"]
    assert "no memory request" in blocked_by(planned(*objects))


def test_a_blocked_pool_gains_hosts_like_its_usual_node():
    """80 pods of 1 vCPU and the small ones need eleven hosts and a spare."""
    pool = planned(controller("x", 80, spec("1", schedulerName="volcano")), machines=MACHINES)
    assert (pool["hosts"], pool["machine"], pool["current"]["action"]) == (12, "m6i.2xlarge", "increase")


def test_hosts_that_differ_from_the_usual_one_are_not_added():
    nodes = [*NODES[:7], node(7, {"disk": "ssd"}), node(8, {"disk": "ssd"})]
    arguments = files(controller("x", 4, spec("3", nodeSelector={"disk": "ssd"})), nodes=nodes)
    assert "a pool of their own" in run("plan", *arguments, exits=3).stderr
    assert "On the 2 hosts that Deployment/x may use" in unwrapped(run("check", *arguments, exits=1).stdout)


@pytest.mark.parametrize("label", ["node.kubernetes.io/instance-type", "karpenter.k8s.aws/instance-family"])
def test_a_selector_on_the_machine_keeps_it_and_allows_fewer_hosts(label):
    nodes = [node(number, {label: "m6i.2xlarge"}) for number in range(9)]
    assert planned(nodes=nodes, machines=MACHINES)["machine"] == "m6i.large"
    pool = planned(controller("x", 2, spec(nodeSelector={label: "m6i.2xlarge"})), nodes=nodes, machines=MACHINES)
    assert (pool["hosts"], pool["machine"], pool["warnings"]) == (3, "m6i.2xlarge", [])


def test_a_selector_on_the_architecture_rules_out_machines_of_another():
    on_amd64, arm = (
        controller("x", 2, spec(nodeSelector={"kubernetes.io/arch": "amd64"})),
        MACHINES | {"allow": ["m7g.*"]},
    )
    assert (planned(machines=arm)["machine"][:3], planned(on_amd64, machines=arm)["machine"]) == ("m7g", "m6i.2xlarge")


def test_on_the_hosts_network_each_port_of_a_container_is_the_hosts():
    ports = {"ports": [{"containerPort": 80}]}
    assert planned(controller("x", 5, spec(container=ports)))["hosts"] == 3
    assert planned(controller("x", 5, spec(container=ports, hostNetwork=True)))["hosts"] == 6


def test_a_limit_with_no_request_is_the_request():
    nodes = [node(number, room={"hugepages-2Mi": "1Gi"}) for number in range(9)]
    limited = {"resources": {"limits": {"cpu": "100m", "memory": "128Mi", "hugepages-2Mi": "1Gi"}}}
    pool = planned(controller("x", 4, spec(container=limited)), nodes=nodes)
    assert (pool["hosts"], pool["warnings"]) == (6, [])


@pytest.mark.parametrize(("limit", "shared", "hosts"), [(None, False, 6), (25, False, 3), (None, True, 3)])
def test_a_host_attaches_only_so_many_volumes(limit, shared, hosts):
    """With a host out, two of 16 take 32 of the 36 volumes."""
    source = {"accessModes": ["ReadWriteMany"]} if shared else {"csi": {"driver": "disk"}}
    objects = [own for number in range(36) for own in with_claim("x", number, key=None, host=number % 9, **source)]
    drivers = {"drivers": [{"name": "disk", "allocatable": {"count": limit}}]}
    assert planned(*objects, *(thing("CSINode", f"h{n}", drivers) for n in range(9) if limit))["hosts"] == hosts


def test_a_claim_binds_the_pod_that_has_yet_to_start():
    """Its two pods of 5 vCPU need two hosts in zone a, and a spare."""
    claims = [own for number in range(2) for own in with_claim("x", number, value="a")[1:]]
    stateful = controller("x", 2, spec("5"), "StatefulSet", volumeClaimTemplates=[{"metadata": {"name": "data"}}])
    pool = planned(stateful, *claims)
    assert (pool["hosts"], pool["warnings"]) == (9, [])


def test_a_services_own_pods_are_confined_too():
    """Nine vCPU in zone a need two hosts and a spare there."""
    pin, proposed = {"server": {"vcpu": 1.5}}, {"server": {"kubernetes": "Deployment/x"}}
    service = {"profile": "generic", "inputs": {"cpu": 0.1}, "pin": pin, "proposed": proposed}
    assert planned(controller("x", 6, spec("1500m", nodeSelector={ZONE: "a"})), services={"x": service})["hosts"] == 9


def test_the_pods_of_a_service_on_no_pool_take_room_where_they_run():
    proposed = {"server": {"kubernetes": "StatefulSet/x"}}
    service = {"profile": "generic", "inputs": {"cpu": 0.1}, "pool": "none", "proposed": proposed}
    pods = [pod("x", number, spec("4")) for number in range(6)]
    assert planned(controller("x", 6, spec("4"), "StatefulSet"), *pods, services={"x": service})["hosts"] == 6


def test_a_cron_job_and_its_running_pod_take_the_room_of_one_run():
    cron_job = thing("CronJob", "x", {"jobTemplate": {"spec": {"parallelism": 2, "template": {"spec": spec("3")}}}})
    job = thing("Job", "x-2901", {"template": {"spec": spec("3")}}, ownerReferences=[{"kind": "CronJob", "name": "x"}])
    assert planned(cron_job, job, pod("x-2901", 0, spec("3"), "Job"))["current"]["requested"]["vcpu"] == 6.3


def test_without_nodes_a_gpu_blocks_and_a_selector_for_the_whole_pool_does_not():
    stated = {"nodes": [], "proposed": {"hosts": 9, "machine": "m6i.2xlarge"}}
    gpu = {"resources": {"limits": {"nvidia.com/gpu": "1"}}}
    assert planned(controller("x", 2, spec(nodeSelector={"pool": "main"})), **stated)["hosts"] == 3
    assert "nvidia.com/gpu" in blocked_by(planned(controller("x", 2, spec(container=gpu)), **stated))


def test_a_service_that_no_host_may_run_fails():
    service = {"profile": "generic", "inputs": {"cpu": 0.01}, "proposed": {"server": {"kubernetes": "Deployment/x"}}}
    arguments = files(controller("x", 3, spec(nodeSelector={"pool": "gone"})), services={"x": service})
    assert "No host of the pool may run Deployment/x" in unwrapped(run("check", *arguments, exits=1).stdout)


def test_what_blocks_fails_a_plan_only_under_strict_and_a_check_only_if_it_may_assume_nothing():
    arguments = files(pod("x", 4, BLOCKING["schedulerName"]))
    run("plan", *arguments, "--strict", exits=1)
    [checked] = run_json("check", *arguments, "--strict")["workloads"]
    assert [notice["message"] for notice in checked["pools"]["main"]["assumed"]] == ["schedulerName (StatefulSet/x)"]
    assert "Not verified: schedulerName" in run("check", *arguments, "--assume-nothing", "-f", "github", exits=1).stdout


def test_the_explanation_names_the_set_that_decided_the_count():
    arguments = files(controller("x", 6, spec("1500m", nodeSelector={ZONE: "a"})))
    assert "Why 9 hosts: on 6 hosts, in zone a" in unwrapped(run("plan", *arguments, "--explain").stdout)


def test_pods_that_are_confined_keep_the_pool_in_all_of_todays_zones():
    arguments = files(*(own for number in range(3) for own in with_claim("x", number)))
    pool = run_json("plan", *arguments, "--set", "policy.zones=1")["pools"]["main"]
    assert (pool["hosts"], pool["zones"], pool["hosts_per_zone"]) == (3, 3, 1)


def test_a_node_that_two_pools_match_is_in_the_one_with_more_labels():
    workload, *against = files(nodes=[*NODES, node(9, {"team": "data"})])
    document = yaml.safe_load(Path(workload).read_text())
    document["pools"]["data"] = {"platform": "kubernetes", "proposed": {"kubernetes": {"team": "data"}}}
    pools = run_json("plan", write("w.yaml", document), *against)["pools"]
    assert [pool["current"]["hosts"] for pool in pools.values()] == [9, 1]


BAD_TERM = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "disk", "operator": "Is", "values": ["SECRET"]}]}]}


@pytest.mark.parametrize(
    "faulty",
    [
        node(9, taints=[{"key": "team", "effect": "Is"}]),
        node(9, room={"nvidia.com/gpu": "Is"}),
        thing("PersistentVolume", "pv", {"nodeAffinity": {"required": BAD_TERM}}),
        thing("CSINode", "h0", {"drivers": [{"name": "disk", "allocatable": {"count": "Is"}}]}),
        controller("x", 1, spec(affinity={"nodeAffinity": {REQUIRED: BAD_TERM}})),
        controller("x", 1, spec(tolerations=[{"operator": "Is"}])),
        pod("x", 1, spec(affinity={"nodeAffinity": {REQUIRED: BAD_TERM}})),
        pod("x", 1, spec(nodeSelector="Is")),
    ],
)
def test_what_cannot_be_read_is_an_error_at_its_line(faulty):
    arguments = files(*with_claim("db", 0), faulty)
    [line] = [number for number, text in enumerate(Path("m.yaml").read_text().splitlines(), 1) if text.endswith(": Is")]
    said = run("check", *arguments, exits=2).stderr
    assert (f"m.yaml:{line})" in said, "SECRET" in said) == (True, False)


@pytest.mark.parametrize(
    ("labels", "pools"), [({"team": "data"}, {"main": {}, "data": {"team": "data"}}), ({}, {"main": {}})]
)
def test_init_gives_tainted_nodes_a_pool_where_a_label_tells_them_apart(labels, pools):
    tainted = [node(number, labels, [{"key": "team", "value": "data", "effect": "NoSchedule"}]) for number in (9, 10)]
    *_, manifests = files(nodes=[*NODES, *tainted])
    written = yaml.safe_load(run("init", "--from", manifests).stdout)["pools"]
    assert {name: pool["proposed"]["kubernetes"] for name, pool in written.items()} == pools
