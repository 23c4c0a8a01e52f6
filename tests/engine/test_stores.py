"""Quorums, copies and disks."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sizer
from tests.helpers import codes, load, profile, refusal, role, run, service, unwrapped, verdict, workload, write

ZONES = st.lists(st.integers(1, 4), min_size=1, max_size=4)
FAILURES = st.sampled_from(["none", "node", "zone", "zone+node"])
DATA = "data: {demand: size}"
SPREAD = "disk: {spread: data * 3}"


def nodes_in(zones):
    return [(zone, number) for zone, count in enumerate(zones) for number in range(count)]


def every_failure(zones, survive):
    """Each set of nodes that may be lost."""
    nodes = nodes_in(zones)
    in_zones = (
        [{one for one in nodes if one[0] == zone} for zone in range(len(zones))] if "zone" in survive else [set()]
    )
    singles = [{one} for one in nodes] if "node" in survive else [set()]
    return [zone | single for zone, single in itertools.product(in_zones, singles)]


def passes(keys, zones, survive):
    placed = ", ".join(f"z{zone}: {count}" for zone, count in enumerate(zones))
    proposed = f"proposed: {{server: {{nodes: {sum(zones)}, vcpu: 2, memory: 4 GiB, zones: {{{placed}}}}}}}"
    return verdict(profile(role=keys), "requests: 1", proposed, top=f"policy: {{zones: 2, survive: {survive}}}").ok


@given(ZONES, FAILURES)
@settings(max_examples=100)
def test_a_quorum_against_every_failure(zones, survive):
    nodes = sum(zones)
    expected = all(2 * (nodes - len(lost)) > nodes for lost in every_failure(zones, survive))
    assert passes("quorum: true", zones, survive) == expected


@given(ZONES, FAILURES, st.integers(1, 5), st.integers(0, 3))
@settings(max_examples=150)
def test_copies_against_every_failure_of_every_even_placement(zones, survive, needed, more):
    def most_in_a_zone(holders):
        return max(sum(zone == one for one, _ in holders) for zone, _ in holders)

    placements = list(itertools.combinations(nodes_in(zones), needed + more))
    least = min(map(most_in_a_zone, placements), default=None)
    even = [set(holders) for holders in placements if most_in_a_zone(holders) == least]
    expected = even and all(len(one - lost) >= needed for one in even for lost in every_failure(zones, survive))
    assert passes(f"copies: {{count: {needed + more}, needed: {needed}}}", zones, survive) == bool(expected)


@pytest.mark.parametrize(
    ("policy", "nodes"),
    [("survive: none", 1), ("zones: 2", 3), ("zones: 4, survive: zone", 3), ("zones: 5, survive: zone+node", 5),
     ("min_nodes: 4", 5), ("ha: active-standby", 3), ("autoscale: {ramp: 10%}", 3)],
)  # fmt: skip
@pytest.mark.parametrize("requests", ["50", "20 to 60"])
def test_a_plan_takes_the_least_odd_count(policy, nodes, requests):
    planned = role(profile(role="quorum: true"), f"requests: {requests}", top=f"policy: {{{policy}}}")
    assert (planned.nodes, planned.autoscale, planned.survivors) == (nodes, None, 1)


def test_more_members_carry_no_more_load():
    with pytest.raises(sizer.NoFitError, match=r"150%.*each node carries the whole load"):
        role(profile(role="quorum: true"), "requests: 150")


def test_four_members_in_three_zones_are_told_to_take_another_count():
    proposed, top = "proposed: {server: {nodes: 4, vcpu: 2, memory: 4 GiB}}", "policy: {zones: 3, survive: zone}"
    found = verdict(profile(role="quorum: true"), "requests: 1", proposed, top=top)
    assert ([one.constraint for one in found.failures], found.smallest_change.nodes) == (["quorum"], 3)


@pytest.mark.parametrize("keys", ["quorum: true", "copies: {count: 3, needed: 2}"])
def test_members_need_a_host_each(keys):
    top = "pools: {main: {platform: kubernetes, size: {vcpu: 64, memory: 256 GiB}}}"
    assert sizer.plan(load(profile(role=keys), "requests: 1", top=top)).pools["main"].hosts == 3


@pytest.mark.parametrize(("survive", "nodes"), [("none", 1), ("node", 2), ("zone+node", 3)])
def test_a_roles_own_standby(survive, nodes):
    assert role("postgresql", "cpu: 1", top=f"policy: {{zones: 3, survive: {survive}}}").nodes == nodes


def test_a_load_too_large_for_one_primary_is_told_to_shard():
    assert "Split into 3 equal shards" in run("plan", workload("valkey", "operations: 300k"), exits=3).stderr


def test_a_quorum_with_a_standby_is_refused_with_its_line():
    message = refusal(load, profile(role="quorum: true\n    ha: active-standby"), "requests: 1")
    assert message.startswith("p.yaml:13:5: server can't have both `quorum` and `ha`")


def test_fewer_copies_than_a_write_needs_are_refused_with_their_line():
    message = refusal(load, "kafka", "ingress: 1 MB/s, replication_factor: 1")
    assert message.startswith("w.yaml:5:31: replication_factor is 1, which is under min_in_sync, at 2")


def store(most=1000):
    return profile(inputs=DATA, rules=SPREAD, role=f"limits: {{max_disk: {most} GB}}")


def test_disks_under_a_range_and_a_scenario():
    # 90% of the time there is at most 1,000 GB, to within the sampling. Twice that, three times over, takes 7 disks.
    top = "scenarios: {big: {scale: 2}}\npolicy: {confidence: 95%}"
    planned = role(store(most=900), "data: 500 GB to 1000 GB", top=top)
    assert (planned.nodes, planned.disk_gb) == (7, pytest.approx(6000 / 7, abs=2))


def test_a_disk_that_is_not_given_is_still_no_larger_than_the_limit():
    found = verdict(store(), "data: 2000 GB", "proposed: {server: {nodes: 4, vcpu: 2, memory: 4 GiB}}")
    assert (found.failures[0].message, found.smallest_change.nodes) == (
        "each node needs 1,500 GB of disk, and may have 1,000 GB at most", 6,
    )  # fmt: skip


def test_what_one_node_stores_cannot_pass_the_limit():
    file = profile(inputs=DATA, rules="disk: {disk: data}", role="limits: {max_disk: 1000 GB}")
    with pytest.raises(sizer.NoFitError, match="may have 1,000 GB at most"):
        role(file, "data: 1001 GB")


def test_a_forecast_adds_nodes_and_buys_each_disk_for_as_long_as_it_lasts():
    top = "growth: {rate: 100%, years: 1}\nprices: {vcpu: 0, memory_gib: 0, disk_gb: 1}"
    steps = sizer.forecast(load(store(), "data: 500 GB", top=top)).services["app"].roles["server"].steps
    # 1,500 GB passes 2,000 in month 5. In month 4 it is 1,890.
    assert [(one.month, one.nodes, one.disk_gb, one.monthly_cost) for one in steps] == [
        (0, 2, 945, 1890),
        (5, 3, 1000, 3000),
    ]


def test_diff_shows_a_larger_disk():
    files = [workload("postgresql", f"data: {size} GB, working_set: 0", file=f"{size}.yaml") for size in (100, 200)]
    assert "100 GB disk 2 × 1 vCPU, 1 GiB, 200 GB disk" in unwrapped(run("diff", *files).stdout)


def stateful_set(replicas, cpu, *claims, **more):
    container = {"name": "app", "resources": {"requests": {"cpu": cpu, "memory": "64Gi"}}}
    templates = [{"spec": {"resources": {"requests": {"storage": size}}}} for size in claims]
    spec = {"replicas": replicas, "template": {"spec": {"containers": [container]}}, "volumeClaimTemplates": templates}
    return write(
        "m.json", {"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "it"}, "spec": spec | more}
    )


MEMBERS = "proposed: {member: {kubernetes: StatefulSet/it}}"


def test_the_largest_volume_claim_is_the_disk():
    found = verdict("etcd", "data: 3 GB, quota: 4 GiB", MEMBERS, against=stateful_set(3, 16, "1Gi", "10Gi"))
    assert (found.proposed.disk_gb, [one.constraint for one in found.failures]) == (10.737, ["disk"])


def test_and_so_in_a_terraform_plan():
    pod = {"container": [{"name": "app", "resources": [{"requests": {"cpu": "16", "memory": "64Gi"}}]}]}
    claim = {"spec": [{"resources": [{"requests": {"storage": "10Gi"}}]}]}
    spec = {"replicas": "3", "template": [{"spec": [pod]}], "volume_claim_template": [claim]}
    resource = {"address": "kubernetes_stateful_set.it", "mode": "managed", "type": "kubernetes_stateful_set"}
    resource |= {"name": "it", "values": {"metadata": [{"name": "it"}], "spec": [spec]}}
    plan = write("plan.json", {"planned_values": {"root_module": {"resources": [resource]}}})
    found = verdict("etcd", "data: 3 GB", "proposed: {member: {terraform: kubernetes_stateful_set.it}}", against=plan)
    assert (found.proposed.disk_gb, found.ok) == (10.737, False)


def test_a_rollout_must_keep_the_quorum():
    manifest = stateful_set(3, 16, "20Gi", updateStrategy={"rollingUpdate": {"maxUnavailable": 2}})
    assert verdict("etcd", "requests: 1", MEMBERS, against=manifest).failures[0].constraint == "capacity-at-risk"


@pytest.mark.parametrize(
    ("replicas", "patches", "warned"), [(3, 1, []), (2, 0, ["not-patched"]), (5, 0, ["not-patched"])]
)
def test_a_change_of_members_gets_no_patch_at_all(replicas, patches, warned):
    plan = sizer.plan(load("etcd", "requests: 900", MEMBERS), against=stateful_set(replicas, 2, "20Gi"), patches=True)
    assert (len(plan.patches), codes(plan.services["app"].warnings)) == (patches, warned)


def test_a_disk_is_never_patched():
    plan = sizer.plan(load("etcd", "requests: 900", MEMBERS), against=stateful_set(3, 2, "1Gi"), patches=True)
    assert "volumeClaimTemplates" not in plan.patches[0].document["spec"]
    assert "needs 9 GB of disk" in plan.services["app"].warnings[0].message


@pytest.mark.parametrize(("policy", "nodes"), [("", 3), ("policy: {may_change: [count]}", 2)])
def test_a_plan_keeps_todays_standbys_and_disks(policy, nodes):
    proposed = "proposed: {server: {kubernetes: StatefulSet/it}}"
    plan = sizer.plan(load("postgresql", "data: 10 GB", proposed, policy), against=stateful_set(3, 8, "100Gi"))
    planned = plan.services["app"].roles["server"]
    assert (planned.current.action, planned.nodes, planned.vcpu, planned.disk_gb) == ("decrease", nodes, 1, 108)


def test_a_node_pools_volumes_add_up_and_its_pods_count_once():
    pod = """
        ---
        {apiVersion: v1, kind: Pod, spec: {nodeName: HOST, containers: [{name: app, resources: {requests: {cpu: 4}}}]},
         metadata: {name: log-brokers-HOST, labels: {strimzi.io/pool-name: brokers},
                    ownerReferences: [{kind: StrimziPodSet, name: log-brokers}]}}"""
    manifests = """
        apiVersion: kafka.strimzi.io/v1beta2
        kind: KafkaNodePool
        metadata: {name: brokers}
        spec:
          replicas: 3
          resources: {requests: {cpu: 4, memory: 8Gi}}
          storage: {type: jbod, volumes: [{id: 0, size: 500G}, {id: 1, size: 500G}]}
        ---
        {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {name: another}, spec: {}}"""
    write("m.yaml", manifests + "".join(pod.replace("HOST", host) for host in "abc"))
    proposed = "proposed: {broker: {kubernetes: KafkaNodePool/brokers}, controller: {nodes: 3, vcpu: 1, memory: 5 GiB}}"
    top = "pools: {main: {platform: kubernetes, size: {vcpu: 16, memory: 64 GiB}, proposed: {hosts: 3}}}"
    result = sizer.check(load("kafka", "ingress: 1 MB/s", proposed, top=top), against="m.yaml")
    [checked] = result.workloads
    disk = checked.services["app"].roles["broker"].proposed.disk_gb
    assert (result.ok, result.uncovered, disk, checked.pools["main"].requested.vcpu) == (True, [], 1000, 15)


def test_a_store_with_a_wide_range_on_a_pool():
    top = "policy: {max_utilization: 40%}\npools: {main: {platform: vsphere, size: {vcpu: 64, memory: 1024 GiB}}}"
    inputs = "ingress: 11 Mbps to 330 Mbps, retention: 1 day, min_in_sync: 1, disk_throughput: 1 Gbps"
    # At 90%, 27.1 MiB/s take 3 × 30 ms + 40 ms each, or 8.8 vCPU at 40%. That is three brokers of 4, and a spare.
    assert role("kafka", inputs, top=top).nodes == 4


PIECES = "disk: {spread: data, pieces: 18}"


@pytest.mark.parametrize(("nodes", "gigabytes"), [(3, 600), (9, 200), (15, 200), (17, 200), (18, 100), (40, 100)])
def test_a_disk_holds_whole_pieces(nodes, gigabytes):
    store = profile(inputs=DATA, rules=PIECES)
    assert role(store, "data: 1800 GB", f"pin: {{server: {{nodes: {nodes}}}}}").disk_gb == gigabytes


def test_the_largest_disk_takes_whole_pieces():
    store = profile(inputs=DATA, rules=PIECES, role="limits: {max_disk: 290 GB}")
    planned = role(store, "data: 1800 GB")  # two pieces of 100 GB fit on each, where an even spread would take 7 nodes
    assert (planned.nodes, planned.disk_gb) == (9, 200)
    with pytest.raises(sizer.NoFitError, match="may have 290 GB at most"):
        role(store, "data: 5400 GB")


@pytest.mark.parametrize(
    ("inputs", "gigabytes"),
    [
        ("ingress: 20 MB/s, partitions: 300", 395),  # 72 GB, and 300 GiB of segments
        ("ingress: 20 MB/s, partitions: 300, segment_size: 100 MB", 102),
        ("ingress: 0.1 MB/s, partitions: 300", 61),  # 0.36 GB, and 60.48 GB in seven days
        ("ingress: 20 MB/s", 72),
    ],
)
def test_kafka_keeps_a_segment_past_its_retention(inputs, gigabytes):
    assert role("kafka", f"{inputs}, retention: 1 hour", "pin: {broker: {nodes: 3}}").disk_gb == gigabytes


@pytest.mark.parametrize(("data_nodes", "gib"), [(9, 8), (12, 16), (40, 32)])
def test_managers_follow_the_planned_data_nodes(data_nodes, gib):
    planned = service("opensearch", "data: 100 GiB", f"pin: {{data: {{nodes: {data_nodes}}}}}")
    assert planned.roles["manager"].memory_mib == 1024 * gib


def test_and_those_that_run_today():
    sizes = "data: {nodes: NODES, vcpu: 2, memory: 8 GiB}, manager: {nodes: 3, vcpu: 2, memory: 8 GiB}"
    for nodes, status in [("9", 0), ("12", 1)]:
        run(
            "check",
            workload("opensearch", "data: 100 GiB", f"proposed: {{{sizes.replace('NODES', nodes)}}}"),
            exits=status,
        )
    growing = [f"proposed: {{{sizes.replace('NODES', '9')}}}", "pin: {data: {nodes: 12}}"]
    assert service("opensearch", "data: 100 GiB", *growing).roles["manager"].current.action == "increase"
