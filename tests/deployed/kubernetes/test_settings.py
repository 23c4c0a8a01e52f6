"""A product's own settings, from an operator's object, an environment or a command line."""

import re

import pytest
import yaml

import sizer
from tests.deployed.kubernetes.test_manifests import manifest
from tests.helpers import codes, load, profile, refusal, role, run, run_json, unwrapped, verdict, workload, write

SECRET = {"secretKeyRef": {"name": "vault", "key": "hunter2"}}


def files(*objects):
    return write("m.yaml", yaml.safe_dump_all(objects))


def resources(cpu="4", memory="16Gi", **limits):
    return {"requests": {"cpu": cpu, "memory": memory}, "limits": limits}


def stateful_set(*args, replicas=3, size=None, kind="StatefulSet", **env):
    variables = [{"name": key, "valueFrom" if value is SECRET else "value": value} for key, value in env.items()]
    container = {"name": "app", "resources": size or resources(), "args": list(args), "env": variables}
    return manifest(kind, {"replicas": replicas, "template": {"spec": {"containers": [container]}}})


def cluster(instances=3, **postgresql):
    spec = {"instances": instances, "postgresql": postgresql, "resources": resources(), "storage": {"size": "200Gi"}}
    return manifest("Cluster", spec)


def kafka(config, namespace=None, **more):
    return manifest("Kafka", {"kafka": {"config": config, **more}}, name="events", namespace=namespace)


def node_pool(name="login", **spec):
    storage = {"type": "persistent-claim", "size": "1000Gi"}
    spec = {"replicas": 3, "roles": ["broker"], "resources": resources(), "storage": storage} | spec
    return manifest("KafkaNodePool", spec, name=name, namespace="bus", labels={"strimzi.io/cluster": "events"})


def naming(product, inputs, *objects, lines=(), top=""):
    """A workload whose first role is the first of these objects."""
    name = {"kafka": "broker", "etcd": "member", "opensearch": "data", "kong": "gateway"}.get(product, "server")
    proposed = f"proposed: {{{name}: {{kubernetes: {objects[0]['kind']}/login}}}}"
    return load(product, inputs, proposed, *lines, top=top), files(*objects)


def checked(*arguments, **options):
    loaded, against = naming(*arguments, **options)
    service = sizer.check(loaded, against=against).workloads[0].services["app"]
    return service, next(iter(service.roles.values()))


def planned(*arguments, **options):
    loaded, against = naming(*arguments, **options)
    plan = sizer.plan(loaded, against=against, patches=True)
    return plan, next(iter(plan.services["app"].roles.values()))


def failing(*arguments, **options):
    return constraints(checked(*arguments, **options)[1])


def constraints(found):
    return [failure.constraint for failure in found.failures]


def said(*arguments, **options):
    return next(note.message for note in checked(*arguments, **options)[0].notes if note.code == "as-deployed")


@pytest.mark.parametrize(
    ("words", "env"),
    [
        (["-c", "max_connections=250"], {}),
        (["--max-connections=250"], {}),
        (["-c", "max_connections=50", "-c", "MAX_CONNECTIONS=250"], {}),
        (["-c", "max_connections=$(MOST)"], {"MOST": "250"}),
        (["sh", "-c", 'exec postgres \\\n  -c max_connections="${MOST}" -c other.max_connections=9;'], {"MOST": "250"}),
        (["sh", "-c", "postgres -c 'max_connections=250' && true"], {}),
    ],
)
def test_an_option_as_people_write_it(words, env):
    assert "StatefulSet/login sets max_connections to 250" in said(
        "postgresql", "connections: 1", stateful_set(*words, **env)
    )


@pytest.mark.parametrize(
    ("text", "shown"), [("1g", "1 GB"), ("1gb", "1 GiB"), ("512MB", "512 MiB"), ("2000000000", "2 GB")]
)
def test_valkeys_own_units(text, shown):
    assert f"sets maxmemory to {shown}" in said("valkey", "data: 1 MB", stateful_set("--maxmemory", text))


def test_a_failure_names_its_setting_and_where_that_is():
    for parameters, words in [
        ({"max_connections": "200"}, "Cluster/login sets max_connections to 200"),
        ({}, "Cluster/login leaves max_connections at its default of 100"),
    ]:
        [failure] = checked("postgresql", "connections: 400", cluster(parameters=parameters))[1].failures
        assert failure.message.endswith(words)


@pytest.mark.parametrize(("stated", "shown", "passes"), [(500, 500, True), (500, 300, False), (300, 500, False)])
def test_a_fleet_must_pass_with_the_workloads_value_and_with_the_manifests(stated, shown, passes):
    database = cluster(parameters={"max_connections": shown})
    assert checked("postgresql", f"connections: 400, max_connections: {stated}", database)[1].ok == passes


def test_a_stated_value_stands_in_for_the_products_default():
    assert failing("postgresql", "connections: 400, max_connections: 500", cluster()) == []


@pytest.mark.parametrize(
    ("config", "shown"),
    [
        ({"log.retention.hours": 48}, "hours to 2 days"),
        ({"log.retention.hours": 48, "log.retention.minutes": 180}, "minutes to 3 h"),
        ({"log.retention.minutes": 180, "log.retention.ms": 7_200_000}, "ms to 2 h"),
    ],
)
def test_the_first_of_several_settings_counts(config, shown):
    assert f"sets log.retention.{shown}" in said("kafka", "ingress: 1 MB/s", node_pool(), kafka(config))


THREE_COPIES = {"default.replication.factor": 3, "min.insync.replicas": 2}


def test_a_retention_with_no_end_fills_any_disk():
    assert failing("kafka", "ingress: 1 MB/s", node_pool(), kafka(THREE_COPIES)) == []
    assert "disk" in failing("kafka", "ingress: 1 MB/s", node_pool(), kafka(THREE_COPIES | {"log.retention.ms": -1}))


def test_a_pools_own_options_replace_its_kafkas():
    whole = kafka(THREE_COPIES, jvmOptions={"-Xmx": "20g"})
    pools = [node_pool(), node_pool(jvmOptions={"-Xmx": "4g"}), node_pool(jvmOptions={"-Xms": "1g"})]
    assert [failing("kafka", "ingress: 1 MB/s", pool, whole) for pool in pools] == [["memory"], [], []]


def test_a_heap_as_a_share_of_the_limit():
    brokers = stateful_set(
        size=resources(memory="8Gi") | {"limits": {"memory": "8Gi"}}, KAFKA_HEAP_OPTS="-XX:MaxRAMPercentage=75.0"
    )
    assert "to 6 GiB" in said("kafka", "ingress: 1 MB/s", brokers)


def test_a_kafka_of_another_namespace_shows_nothing():
    found = checked("kafka", "ingress: 1 MB/s", node_pool(), kafka({}, namespace="other"))[1]
    assert found.ok
    assert any("the files have no Kafka for KafkaNodePool/login" in one.message for one in found.assumed)


@pytest.mark.parametrize(
    ("words", "env"),
    [
        ([], {"ETCD_QUOTA_BACKEND_BYTES": SECRET}),
        (["--quota-backend-bytes=$(QUOTA)"], {"QUOTA": SECRET}),
        (["--quota-backend-bytes=hunter2"], {}),
    ],
)
def test_a_value_that_cannot_be_read_is_not_the_default_and_is_not_printed(words, env):
    members = files(stateful_set(*words, size=resources("16", "64Gi"), **env))
    check = ["check", workload("etcd", "data: 3 GiB", "proposed: {member: {kubernetes: StatefulSet/login}}")]
    assert "quota" in unwrapped(run(*check, "--against", members).stdout).partition("Not verified")[2].lower()
    assert "hunter2" not in run(*check, "--against", members, "--explain", "-f", "json").stdout
    run(*check, "--against", members, "--assume-nothing", exits=1)


@pytest.mark.parametrize(
    ("inputs", "failures"),
    [("data: 1 GiB", []), ("data: 3 GiB", ["capacity-at-risk"]), ("data: 3 GiB, quota: 8 GiB", [])],
)
def test_a_setting_that_may_be_in_a_file(inputs, failures):
    found = checked("etcd", inputs, stateful_set(size=resources("16", "64Gi")))[1]
    assert [failure.constraint for failure in found.failures] == failures
    assert "settings" in codes(found.assumed)


def test_a_setting_that_fails_is_planned_anew_and_not_patched():
    plan, server = planned("postgresql", "connections: 400", cluster())
    assert (server.current.action, server.settings["max_connections"], plan.patches) == ("increase", "400", [])
    [warning] = plan.services["app"].warnings
    assert (warning.code, warning.message.partition("; ")[2]) == (
        "not-patched", "set max_connections to 400, and plan again",
    )  # fmt: skip


def test_one_copy_is_planned_anew_and_a_long_retention_gets_its_disk():
    broker = planned("kafka", "ingress: 1 MB/s", node_pool(), kafka({"log.retention.hours": 1000}))[1]
    assert (broker.current.action, broker.settings["default.replication.factor"]) == ("increase", "3")
    assert (broker.settings["log.retention.minutes"], broker.disk_gb) == ("60000", 3600)


def test_too_few_workers_are_raised_rather_than_the_count():
    gateways = stateful_set(kind="Deployment", KONG_NGINX_WORKER_PROCESSES="1")
    plan, gateway = planned("kong", "requests: 50k", gateways)
    assert int(gateway.settings["nginx_worker_processes"]) == gateway.vcpu > 1
    assert "not-patched" in codes(plan.services["app"].warnings)


OWN_INPUT = "limit: {deployment: rate, optional: true, set_by: [{name: max-rate, unit: /min}], unset: 10/s}"
OWN_RULE = "limit: {when: limit > 0, load: requests / limit}"


@pytest.mark.parametrize(("options", "passes"), [({"max-rate": 3000}, True), ({"max-rate": 2999}, False), ({}, False)])
def test_a_users_own_profile_and_mapping(options, passes):
    mapping = {"extends": "Cluster", "settings": [{"path": "spec.options"}]}
    write("own/kubernetes/resources.yaml", {"resources": {"Queue": mapping}})
    queue = manifest("Queue", {"instances": 2, "resources": resources(), "options": options})
    proposed = "proposed: {server: {kubernetes: Queue/login}}"
    file = workload(profile(inputs=OWN_INPUT, rules=OWN_RULE), "requests: 50", proposed)
    run("check", file, "--profiles", "own", "--against", files(queue), exits=0 if passes else 1)


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ("traffic: count, set_by: [a]", "`set_by` is for one value that describes the deployment"),
        ("deployment: count, unset: 1", "`unset` goes with `set_by`"),
        ("deployment: duration, set_by: [{name: a, unit: GB}]", "duration"),
        ("deployment: count, set_by: [{name: a, means: {auto: many}}]", "many"),
    ],
)
def test_a_faulty_setting_is_refused_at_its_line(keys, fault):
    message = refusal(role, profile(inputs=f"most: {{{keys}}}"), "requests: 1")
    assert message.startswith("p.yaml:5:")
    assert fault in message


@pytest.mark.parametrize(
    ("instances", "synchronous", "failures"),
    [
        (2, {"number": 1}, ["standbys"]),
        (3, {"number": 1}, []),
        (3, {"number": 2}, ["standbys"]),
        (2, {"number": 1, "dataDurability": "preferred"}, []),
    ],
)
def test_a_commit_must_find_its_standbys_after_the_failure(instances, synchronous, failures):
    assert failing("postgresql", "cpu: 1", cluster(instances, synchronous=synchronous)) == failures


@pytest.mark.parametrize(("names", "failures"), [("ANY 1 (a, b)", []), ("FIRST 2 (a, b)", ["standbys"]), ("*", [])])
def test_the_standbys_on_a_command_line(names, failures):
    assert failing("postgresql", "cpu: 1", stateful_set("-c", f"synchronous_standby_names={names}")) == failures


def test_synchronous_standbys_that_share_a_zone():
    proposed = "proposed: {server: {nodes: 3, vcpu: 2, memory: 4 GiB, zones: {a: 2, b: 1}}}"
    inputs, top = "cpu: 1, synchronous_standbys: 1", "policy: {zones: 3, survive: zone}"
    assert constraints(verdict("postgresql", inputs, proposed, top=top)) == ["standbys"]
    assert role("postgresql", inputs, top=top).nodes == 3


@pytest.mark.parametrize(("buffers", "failures"), [("15GB", []), ("16GB", ["buffers"]), ("2097152", ["buffers"])])
def test_shared_buffers_must_fit(buffers, failures):
    assert failing("postgresql", "cpu: 1", cluster(parameters={"shared_buffers": buffers})) == failures


@pytest.mark.parametrize(
    ("most", "policy", "expiry", "failures"),
    [
        ("8gb", "allkeys-lru", False, []),  # half of 16 GiB is for data
        ("9gb", "allkeys-lru", False, ["memory"]),
        ("8gb", "volatile-ttl", True, []),
        ("8gb", "volatile-ttl", False, ["maxmemory", "memory"]),
        ("8gb", "noeviction", True, ["maxmemory", "memory"]),
    ],
)
def test_only_the_maxmemory_of_a_cache_that_evicts_must_fit(most, policy, expiry, failures):
    cache = stateful_set("--maxmemory", most, "--maxmemory-policy", policy)
    assert sorted(failing("valkey", f"data: 100 GiB, expiry: {expiry}", cache)) == failures


@pytest.mark.parametrize(("heap", "failures"), [("-Xmx512M", ["fixed_heap"]), ("-Xmx4g", [])])
def test_opensearchs_heap_must_hold_its_shards(heap, failures):
    # 100 GiB make 110 primaries and as many replicas, which take 8.8 GiB of heap on the 3 nodes that are left.
    nodes = stateful_set(replicas=4, OPENSEARCH_JAVA_OPTS=f"{heap} -Xms512M")
    assert failing("opensearch", "data: 100 GiB, shard_size: 1 GiB", nodes) == failures


BOTH = "proposed: {broker: {kubernetes: KafkaNodePool/login}, controller: {kubernetes: KafkaNodePool/login}}"


def both_roles(command, *objects, inputs="ingress: 1 MB/s", top="", exits=0):
    file = workload("kafka", inputs, BOTH, top=top)
    return run_json(command, file, "--against", files(*objects, kafka(THREE_COPIES)), exits=exits)


def test_a_pool_serves_only_the_roles_that_it_lists():
    assert both_roles("check", node_pool(roles=["controller", "broker"]))["ok"]
    roles = both_roles("check", node_pool(), exits=1)["workloads"][0]["services"]["app"]["roles"]
    assert (roles["broker"]["ok"], roles["controller"]["failures"][0]["message"]) == (
        True, "controller: KafkaNodePool/login serves as broker, and not as controller",
    )  # fmt: skip


def test_an_object_for_both_roles_is_never_lowered_and_counts_once():
    pool = node_pool(roles=["controller", "broker"], resources=resources("16", "32Gi"))
    plan = both_roles("plan", pool, top="prices: {vcpu: 10, memory_gib: 0, disk_gb: 0}")
    assert [each["current"]["action"] for each in plan["services"]["app"]["roles"].values()] == ["keep", "keep"]
    assert [(plan[key]["nodes"], plan[key]["monthly_cost"]) for key in ("totals", "current_totals")] == [(3, 480)] * 2
    hosts = "pools: {main: {platform: kubernetes, size: {vcpu: 20, memory: 64 GiB}, proposed: {hosts: 4}}}"
    pooled = both_roles("plan", pool, top=hosts)["pools"]["main"]
    assert (pooled["requested"]["vcpu"], pooled["current"]["requested"]["vcpu"], pooled["hosts"]) == (48, 48, 4)


@pytest.mark.parametrize("memory", ["4Gi", "6Gi"])
def test_and_is_patched_for_the_role_that_needs_more(memory):
    file = workload("kafka", "ingress: 1 MB/s", BOTH)
    small = node_pool(roles=["controller", "broker"], resources=resources("4", memory))
    written = run("plan", file, "--against", files(small, kafka(THREE_COPIES)), "-f", "kubernetes").stdout
    assert yaml.safe_load(written)["spec"] == {"resources": {"requests": {"memory": "8Gi"}}}
    assert "Warning" not in written


@pytest.mark.parametrize(
    ("volumes", "claims", "failures"),
    [
        ([{"emptyDir": {}}], [], ["capacity-at-risk"]),
        ([{"emptyDir": {}}], [{"metadata": {"name": "data"}}], []),
        ([], [], []),
    ],
)
def test_a_store_on_ephemeral_storage(volumes, claims, failures):
    members = stateful_set()
    members["spec"]["template"]["spec"]["volumes"] = volumes
    members["spec"]["volumeClaimTemplates"] = claims
    assert failing("etcd", "data: 10 MB", members) == failures
    assert failing("valkey", "data: 10 MB", members) == []


TEMPLATE = {"pvcTemplate": {"resources": {"requests": {"storage": "30G"}}}}


@pytest.mark.parametrize(
    ("storage", "log", "gigabytes"),
    [
        ({"size": "100G"}, {"size": "20G"}, 120),
        (TEMPLATE, {"size": "20G"}, 50),
        ({"size": "100G"} | TEMPLATE, TEMPLATE, 130),
        (TEMPLATE, None, 30),
    ],
)
def test_the_write_ahead_log_counts_as_disk(storage, log, gigabytes):
    database = cluster()
    database["spec"] |= {"storage": storage, "walStorage": log}
    assert checked("postgresql", "data: 1 GB", database)[1].proposed.disk_gb == gigabytes


def test_a_poolers_pods_are_no_instances():
    def pod(name, role, host):
        labels = {"cnpg.io/cluster": "login", "cnpg.io/podRole": role}
        return manifest("Pod", {"nodeName": host, "containers": [{"name": "it"}]}, name=name, labels=labels)

    on_one_host = [pod("login-1", "instance", "a"), pod("login-2", "instance", "a")]
    assert "survive" in failing("postgresql", "cpu: 1", cluster(2), *on_one_host, pod("pooler", "pooler", "b"))


def test_init_gives_a_store_its_profile_and_names_what_it_left_out():
    owned = stateful_set()
    owned["metadata"] = {"name": "prometheus-main", "ownerReferences": [{"kind": "Prometheus", "name": "main"}]}
    pools = [node_pool(), node_pool("more"), node_pool("votes", roles=["controller"])]
    others = [manifest("Alertmanager", {}), manifest("Cache", {"replicas": 2}), manifest("Service", {"ports": []})]
    topic = manifest("KafkaTopic", {"replicas": 3, "partitions": 6})
    against = files(cluster(), *pools, kafka(THREE_COPIES), owned, topic, *others)
    written = run("init", "--from", against).stdout
    left_out = "Prometheus/main, bus/KafkaNodePool/more, Alertmanager/login, Cache/login"
    assert written.splitlines()[-1].endswith(left_out)
    services = yaml.safe_load(written)["services"]
    assert {name: (one["profile"], one["proposed"]) for name, one in services.items()} == {
        "login": ("postgresql", {"server": {"kubernetes": "default/Cluster/login"}}),
        "events": (
            "kafka",
            {
                "broker": {"kubernetes": "bus/KafkaNodePool/login"},
                "controller": {"kubernetes": "bus/KafkaNodePool/votes"},
            },
        ),
    }
    assert "ingress: it has no value" in run("plan", write("w.yaml", written), exits=2).stderr
    filled_in = re.sub(r"(?m):   # .*such as ", ": ", written).replace("20 MB/s", "1 MB/s").replace("300", "30")
    run("check", write("w.yaml", filled_in.replace("connections: 100", "connections: 50")), "--against", against)
