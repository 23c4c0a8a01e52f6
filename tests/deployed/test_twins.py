"""Each way to be undersized, beside a twin that differs in that one thing and passes.

The load fills 15.4 vCPU, so it takes two survivors of 8: three nodes, in three zones.
"""

import copy
import json
from functools import reduce

import pytest

import sizer
from sizer.deployed.mappings.attributes import read_attribute_path
from tests.deployed.terraform.test_plans import plan_of
from tests.helpers import DATA, codes, load, workload, write

REAL = DATA / "acceptance" / "files"
ZONES = ["r-x-a", "r-x-b", "r-x-c"]


def three(type, zone_key, **values):
    return {f"{type}.x[{n}]": {"id": f"id{n}", zone_key: zone, **copy.deepcopy(values)} for n, zone in enumerate(ZONES)}


TEMPLATE = {
    "aws_launch_template.t": {"id": "lt", "instance_type": "c6i.2xlarge", "latest_version": 2, "default_version": 2}
}
SUBNETS = {f"aws_subnet.s[{n}]": {"id": f"s{n}", "availability_zone": zone} for n, zone in enumerate(ZONES)}
GOOGLE_TEMPLATE = {"google_compute_instance_template.t": {"name": "t", "machine_type": "n2-standard-8"}}
POD = {"container": [{"name": "app", "resources": [{"requests": {"cpu": "8", "memory": "4Gi"}}]}]}
GOOD = {
    "aws_instance": three("aws_instance", "availability_zone", instance_type="c6i.2xlarge"),
    "aws_autoscaling_group": TEMPLATE | SUBNETS | {"aws_autoscaling_group.x": {
        "name": "web", "min_size": 3, "vpc_zone_identifier": ["s0", "s1", "s2"], "launch_template": [{"id": "lt"}]}},
    "aws_eks_node_group": SUBNETS | {"aws_eks_node_group.x": {
        "scaling_config": [{"min_size": 3}], "instance_types": ["c6i.2xlarge"], "subnet_ids": ["s0", "s1", "s2"]}},
    "azurerm_linux_virtual_machine": three("azurerm_linux_virtual_machine", "zone", size="Standard_D8s_v5"),
    "azurerm_linux_virtual_machine_scale_set": {"azurerm_linux_virtual_machine_scale_set.x": {
        "id": "/sets/x", "instances": 3, "sku": "Standard_D8s_v5", "zones": ["1", "2", "3"], "zone_balance": True}},
    "azurerm_kubernetes_cluster_node_pool": {"azurerm_kubernetes_cluster_node_pool.x": {
        "node_count": 3, "min_count": 1, "vm_size": "Standard_D8s_v5", "zones": ["1", "2", "3"]}},
    "google_compute_instance": three("google_compute_instance", "zone", machine_type="n2-standard-8"),
    "google_compute_region_instance_group_manager": GOOGLE_TEMPLATE | {"google_compute_region_instance_group_manager.x": {
        "name": "web", "target_size": 3, "distribution_policy_zones": ZONES,
        "version": [{"instance_template": "projects/p/global/instanceTemplates/t"}]}},
    "google_container_node_pool": {"google_container_node_pool.x": {
        "node_count": 1, "node_locations": ZONES, "node_config": [{"machine_type": "n2-standard-8"}]}},
    "kubernetes_stateful_set_v1": {"kubernetes_stateful_set_v1.x": {
        "metadata": [{"name": "web"}], "spec": [{"replicas": "3", "template": [{"spec": [POD]}]}]}},
    "vsphere_virtual_machine": three("vsphere_virtual_machine", "folder", num_cpus=8, memory=4096),
    "avi_serviceenginegroup": {"avi_serviceenginegroup.x": {
        "min_scaleout_per_vs": "3", "vcpus_per_se": "8", "memory_per_se": "4096"}},
}  # fmt: skip
AT_RISK = "capacity-at-risk"
OVERRIDES = "mixed_instances_policy[0].launch_template[0].override"
POD_SPEC = "spec[0].template[0].spec[0]"


def autoscaler(kind, least):
    return {"spec": [{"min_replicas": least, "max_replicas": 9, "scale_target_ref": [{"kind": kind, "name": "web"}]}]}


# The type; a path in its last instance, or another resource and a path; the bad value; the twin's; any warning.
TWINS = [
    ("aws_instance", "availability_zone", "r-x-a", "r-x-d", None),
    ("aws_instance", "cpu_options[0].threads_per_core", 1, 2, None),
    ("aws_instance", "cpu_options[0]", {"core_count": 2, "threads_per_core": 2}, {"core_count": 4, "threads_per_core": 2}, None),
    ("aws_instance", "instance_type", "t3.2xlarge", "m6i.2xlarge", "burstable"),
    ("aws_instance", "instance_type", "c7i-flex.2xlarge", "c7i.2xlarge", "burstable"),
    ("aws_instance", "instance_market_options[0].market_type", "spot", None, AT_RISK),
    ("aws_instance", "aws_ec2_instance_state.s", {"instance_id": "id1", "state": "stopped"}, {"instance_id": "id1", "state": "running"}, None),
    ("aws_autoscaling_group", "aws_subnet.s[2] availability_zone", "r-x-a", "r-x-d", None),
    ("aws_autoscaling_group", "vpc_zone_identifier", ["one", "two"], ["one", "two", "three"], None),
    ("aws_autoscaling_group", "aws_launch_template.t cpu_options[0].core_count", 2, 4, None),
    ("aws_autoscaling_group", "suspended_processes", ["Launch"], ["AlarmNotification"], AT_RISK),
    ("aws_autoscaling_group", OVERRIDES, [{"instance_type": "c6i.large"}, {}], [{"instance_type": "c6i.4xlarge"}, {}], None),
    ("aws_autoscaling_group", "mixed_instances_policy[0].instances_distribution[0].on_demand_percentage_above_base_capacity", 25, 100, AT_RISK),
    ("aws_autoscaling_group", "aws_autoscaling_schedule.s", {"autoscaling_group_name": "web", "min_size": 1, "max_size": -1}, {"autoscaling_group_name": "web", "min_size": -1, "max_size": -1}, None),
    ("aws_autoscaling_group", "aws_autoscaling_schedule.s", {"autoscaling_group_name": "web"}, {"autoscaling_group_name": "other"}, None),
    ("aws_eks_node_group", "instance_types", ["c6i.2xlarge", "c6i.large"], ["c6i.2xlarge", "c6i.4xlarge"], None),
    ("aws_eks_node_group", "instance_types", None, ["m6i.2xlarge"], None),
    ("aws_eks_node_group", "capacity_type", "SPOT", "ON_DEMAND", AT_RISK),
    ("azurerm_linux_virtual_machine", "size", "Standard_E8-2s_v5", "Standard_E8s_v5", None),
    ("azurerm_linux_virtual_machine", "size", "Standard_B8ms", "Standard_E8s_v5", "burstable"),
    ("azurerm_linux_virtual_machine", "priority", "Spot", "Regular", AT_RISK),
    ("azurerm_linux_virtual_machine", "azurerm_dev_test_global_vm_shutdown_schedule.s", {"virtual_machine_id": "id0"}, {"virtual_machine_id": "id0", "enabled": False}, None),
    ("azurerm_linux_virtual_machine_scale_set", "instances", None, 3, None),
    ("azurerm_linux_virtual_machine_scale_set", "zones", ["1"], ["1", "2", "3"], None),
    ("azurerm_linux_virtual_machine_scale_set", "azurerm_monitor_autoscale_setting.s", *({"target_resource_id": "/sets/x", "profile": [{"capacity": [{"minimum": n}]} for n in (6, least)]} for least in (2, 3)), None),
    ("azurerm_kubernetes_cluster_node_pool", "auto_scaling_enabled", True, False, None),
    ("azurerm_kubernetes_cluster_node_pool", "zones", ["1", "2"], None, None),
    ("google_compute_instance", "desired_status", "TERMINATED", "RUNNING", None),
    ("google_compute_instance", "machine_type", "n2-custom-4-16384", "zones/z/machineTypes/custom-8-16384-ext", None),
    ("google_compute_instance", "advanced_machine_features[0].threads_per_core", 1, 2, None),
    ("google_compute_instance", "advanced_machine_features[0].visible_core_count", 2, 4, None),
    ("google_compute_instance", "scheduling[0].preemptible", True, False, AT_RISK),
    ("google_compute_region_instance_group_manager", "target_size", None, 3, None),
    ("google_compute_region_instance_group_manager", "distribution_policy_target_shape", "ANY_SINGLE_ZONE", "EVEN", None),
    ("google_compute_region_instance_group_manager", "google_compute_instance_template.t scheduling[0].provisioning_model", "SPOT", "STANDARD", AT_RISK),
    ("google_compute_region_instance_group_manager", "google_compute_region_autoscaler.a", *({"target": "regions/r/managers/web", "autoscaling_policy": [{"min_replicas": n}]} for n in (1, 3)), None),
    ("google_container_node_pool", "node_config", None, [{"machine_type": "c3-standard-8"}], None),
    ("google_container_node_pool", "autoscaling", [{"max_node_count": 5}], [{"min_node_count": 1, "max_node_count": 5}], None),
    ("google_container_node_pool", "autoscaling", *([{"total_min_node_count": n, "total_max_node_count": 9}] for n in (1, 3)), None),
    ("kubernetes_stateful_set_v1", "kubernetes_horizontal_pod_autoscaler_v2.h", autoscaler("StatefulSet", 2), autoscaler("Deployment", 2), None),
    ("kubernetes_stateful_set_v1", f"{POD_SPEC}.node_selector", {"topology.kubernetes.io/zone": "a"}, {"disk": "ssd"}, None),
    ("kubernetes_stateful_set_v1", f"{POD_SPEC}.affinity[0].pod_affinity[0].required_during_scheduling_ignored_during_execution", [{"topology_key": "kubernetes.io/hostname"}], [], AT_RISK),
    ("kubernetes_stateful_set_v1", "kubernetes_resource_quota_v1.q", *({"spec": [{"hard": {"requests.cpu": cpu}}]} for cpu in ("23", "24")), None),
    ("azurerm_linux_virtual_machine_scale_set", "azurerm_monitor_autoscale_setting.s", *({"target_resource_id": target, "profile": [{"capacity": [{"minimum": 1}]}]} for target in ("/SETS/X", "/sets/y")), None),
    ("google_container_node_pool", "node_config[0].max_run_duration", "3600s", "", AT_RISK),
    ("avi_serviceenginegroup", "dedicated_dispatcher_core", "true", "false", None),
    ("vsphere_virtual_machine", "memory_limit", 512, -1, None),
    ("vsphere_virtual_machine", "cpu_limit", 2000, -1, AT_RISK),
    ("avi_serviceenginegroup", "ha_mode", "HA_MODE_LEGACY_ACTIVE_STANDBY", "HA_MODE_SHARED_PAIR", None),
    ("avi_serviceenginegroup", "instance_flavor", "c6i.large", "c6i.2xlarge", None),
    ("avi_serviceenginegroup", "max_num_se_dps", "4", "0", None),
    ("avi_serviceenginegroup", "se_bandwidth_type", "SE_BANDWIDTH_25M", "SE_BANDWIDTH_200M", None),
    ("avi_serviceenginegroup", "se_dp_isolation", "true", "false", AT_RISK),
]  # fmt: skip


def changed(resources, type, where, value):
    resources = copy.deepcopy(resources)
    address, _, path = where.rpartition(" ")
    if not address and path.partition("_")[0] in ("aws", "azurerm", "google", "kubernetes"):
        return resources | {path: value}
    *parents, last = read_attribute_path(path)

    def step(inner, key):
        if isinstance(inner, list):
            inner.extend([{}] * (key + 1 - len(inner)))
            return inner[key]
        return inner.setdefault(key, [])

    parent = reduce(step, parents, resources[address or [one for one in resources if one.startswith(f"{type}.")][-1]])
    step(parent, last)
    parent[last] = value
    return resources


def checked(entry, against, **options):
    top = "policy: {zones: 3, survive: zone}"
    loaded = load(
        "haproxy", "tps: 20k, throughput: 100 Mbps, nic: 1 Gbps", f"proposed: {{proxy: {{{entry}}}}}", top=top
    )
    return sizer.check(loaded, against=against, **options).workloads[0].services["app"]


def assert_twins(bad, good, warning):
    assert (good.ok, good.warnings) == (True, [])
    assert not bad.ok
    if warning:
        assert [failure.constraint for failure in bad.roles["proxy"].failures] == codes(bad.warnings) == [warning]
    assert not bad.roles["proxy"].ok


@pytest.mark.parametrize(("type", "where", "bad", "good", "warning"), TWINS)
def test_twins(type, where, bad, good, warning):
    pair = [checked(f"terraform: {type}.x", plan_of(changed(GOOD[type], type, where, value))) for value in (bad, good)]
    assert_twins(*pair, warning)


def real(file, address=None, **values):
    plan = json.loads((REAL / file).read_bytes())
    for resource in plan["planned_values"]["root_module"]["resources"]:
        if resource["address"] == address:
            resource["values"] |= values
    return write("plan.json", plan)


@pytest.mark.parametrize("name", ["onezone", "onesubnet", "sched", "dyn"])
def test_real_groups_beside_the_good_one(name):
    bad, good = (checked(f"terraform: aws_autoscaling_group.{one}", real("aws.json")) for one in (name, "good"))
    assert_twins(bad, good, None)


def test_a_group_on_the_default_version_runs_the_old_type():
    entry = "terraform: aws_autoscaling_group.web"
    stays = checked(f"{entry}, machine: c6i.2xlarge", real("default-version.json"))
    link = [{"id": "lt-0123456789abcdef0", "version": "$Latest"}]
    moves = checked(entry, real("default-version.json", "aws_autoscaling_group.web", launch_template=link))
    assert_twins(stays, moves, None)
    assert (stays.roles["proxy"].proposed.machine, "existing-nodes" in codes(moves.notes)) == ("c6i.large", True)


def test_engines_that_exist_keep_their_size():
    grown, new = (checked(f"terraform: avi_serviceenginegroup.{name}", real("avi.json")) for name in ("grown", "good"))
    assert_twins(grown, new, "existing-nodes")


def test_a_zonal_group_is_in_one_zone():
    manager = {"target_size": 9, "version": [{"instance_template": "t"}]}
    found = checked("terraform: google_compute_instance_group_manager.x, zones: 3",
                    plan_of(GOOGLE_TEMPLATE | {"google_compute_instance_group_manager.x": manager}))  # fmt: skip
    assert (found.ok, found.roles["proxy"].proposed.zones, "stated-unused" in codes(found.notes)) == (False, 1, True)


@pytest.mark.parametrize(
    ("type", "where", "value", "is_assumed"),
    [
        ("aws_instance", "availability_zone", "r-x-c", False),
        ("aws_instance", "availability_zone", None, True),
        ("aws_autoscaling_group", "vpc_zone_identifier", ["s0", "s1", "s2"], False),
        ("aws_autoscaling_group", "vpc_zone_identifier", ["s0", "s1", "elsewhere"], True),
        ("azurerm_linux_virtual_machine_scale_set", "zone_balance", True, False),
        ("azurerm_linux_virtual_machine_scale_set", "zone_balance", False, True),
        ("vsphere_virtual_machine", "folder", "a", True),
    ],
)
def test_zones_that_arent_shown_are_listed_until_they_are_stated(type, where, value, is_assumed):
    plan = plan_of(changed(GOOD[type], type, where, value))
    found = checked(f"terraform: {type}.x", plan, assume_nothing=True)
    assert (codes(found.roles["proxy"].assumed), found.ok) == (["zones"] * is_assumed, not is_assumed)
    assert checked(f"terraform: {type}.x, zones: 3", plan, assume_nothing=True).ok


def test_many_subnets_arent_many_zones():
    group = {"min_size": 6, "vpc_zone_identifier": list("uvwxyz"), "launch_template": [{"id": "lt"}]}
    found = checked("terraform: aws_autoscaling_group.x", plan_of(TEMPLATE | {"aws_autoscaling_group.x": group}))
    assert found.roles["proxy"].proposed.zones == 3


def test_instances_in_one_subnet_share_a_zone():
    subnets = ["u", "u", "v"]
    instances = {
        f"aws_instance.x[{n}]": {"instance_type": "c6i.2xlarge", "subnet_id": s} for n, s in enumerate(subnets)
    }
    assert not checked("terraform: aws_instance.x, zones: 3", plan_of(instances)).ok


@pytest.mark.parametrize(("zones", "ok"), [(ZONES, True), (["r-x-a"] * 3, False)])
def test_new_subnets_are_followed_by_reference(zones, ok):
    resources = TEMPLATE | {f"aws_subnet.s[{n}]": {"availability_zone": zone} for n, zone in enumerate(zones)}
    resources["aws_autoscaling_group.x"] = {"min_size": 3, "launch_template": [{"id": "lt"}]}
    group = {
        "address": "aws_autoscaling_group.x",
        "expressions": {"vpc_zone_identifier": {"references": ["aws_subnet.s"]}},
    }
    plan = plan_of(resources, {"aws_autoscaling_group.x": {"vpc_zone_identifier": True}}, {"resources": [group]})
    assert checked("terraform: aws_autoscaling_group.x", plan, assume_nothing=True).ok is ok


def test_a_gke_pool_takes_its_clusters_zones():
    pool = {"cluster": "projects/p/clusters/c", "node_count": 2, "node_config": [{"machine_type": "n2-standard-8"}]}
    plan = plan_of(
        {"google_container_node_pool.x": pool, "google_container_cluster.c": {"name": "c", "node_locations": ZONES}}
    )
    assert checked("terraform: google_container_node_pool.x", plan).roles["proxy"].proposed.nodes == 6


@pytest.mark.parametrize(("in_module", "ok"), [("c6i.2xlarge", True), ("c6i.large", False)])
def test_the_autoscaling_modules_first_plan_needs_only_a_machine(in_module, ok):
    group = "module.asg.aws_autoscaling_group.this[0]"
    resources = {
        group: {"min_size": 3, "max_size": 6, "launch_template": [{}], "vpc_zone_identifier": ["u", "v", "w"]},
        "module.asg.aws_launch_template.this[0]": {"instance_type": in_module, "cpu_options": []},
    }
    unknown = {"launch_template": [{"id": True, "name": True, "version": True}], "mixed_instances_policy": True,
               "availability_zones": True, "name": True}  # fmt: skip
    expressions = {key: {"references": [f"var.{key}"]} for key in ("availability_zones", "vpc_zone_identifier", "name")}
    module = {"module": {"resources": [{"address": "aws_autoscaling_group.this", "expressions": expressions}]}}
    plan = plan_of(resources, {group: unknown}, {"module_calls": {"asg": module}})
    assert checked("terraform: module.asg.aws_autoscaling_group.this, machine: c6i.2xlarge", plan).ok is ok


def test_a_schedule_whose_target_cant_be_traced_warns():
    resources = GOOD["aws_autoscaling_group"] | {"aws_autoscaling_schedule.s": {"min_size": 1, "max_size": 1}}
    plan = plan_of(resources, {"aws_autoscaling_schedule.s": {"autoscaling_group_name": True}})
    assert codes(checked("terraform: aws_autoscaling_group.x", plan).warnings) == [AT_RISK]


@pytest.mark.parametrize(
    ("address", "file", "advice", "followed"),
    [
        ("aws_autoscaling_group.namepref", "aws.json", "state `machine`", "machine: c6i.2xlarge"),
        ("aws_autoscaling_group.unkoverride", "aws.json", "or `vcpu` and `memory`", "vcpu: 8, memory: 16 GiB"),
        ("kubernetes_deployment_v1.norep", "autoscaled.json", "state `nodes`", "nodes: 6"),
        ("terraform_data.types", "aws.json", "state `machine`", "machine: c6i.2xlarge, nodes: 3"),
    ],
)
def test_an_errors_advice_works(address, file, advice, followed):
    with pytest.raises(sizer.InputError, match=advice):
        checked(f"terraform: {address}", real(file))
    assert checked(f"terraform: {address}, {followed}", real(file)).ok


def test_stated_values_never_overrule_the_plan():
    found = checked("terraform: aws_instance.cpuopt, nodes: 30, vcpu: 8, memory: 64 GiB", real("aws.json"))
    proposed = found.roles["proxy"].proposed
    assert ((proposed.nodes, proposed.vcpu, proposed.memory_mib), codes(found.notes).count("stated-unused")) == (
        (3, 1, 16384),
        3,
    )


def test_a_user_can_add_a_risk_and_a_changer(monkeypatch):
    write("own/terraform/resources.yaml", """
        resources:
          aws_instance: {extends: aws_instance, risks: [{when: {tags.nights: "off"}, warn: it is off at night}]}
        changers:
          ours: {resource: our_pause, points_with: {instance: target}, nodes: 0}
    """)  # fmt: skip
    monkeypatch.setenv("SIZER_PROFILES", "own")
    resources = changed(GOOD["aws_instance"], "aws_instance", "tags", {"nights": "off"}) | {
        "our_pause.p": {"target": "id0"}
    }
    found = checked("terraform: aws_instance.x", plan_of(resources))
    assert ([warning.message for warning in found.warnings], found.roles["proxy"].proposed.nodes) == (
        ["it is off at night"],
        2,
    )


def test_a_helm_release_points_to_helm_template():
    with pytest.raises(sizer.InputError, match="helm template"):
        checked("terraform: helm_release.x", plan_of({"helm_release.x": {}}))


def test_vms_may_share_a_host_unless_a_rule_or_their_ids_part_them():
    def hosts(ids, **others):
        machines = {
            f"vsphere_virtual_machine.x[{n}]": {"id": f"v{n}", "num_cpus": 8, "memory": 4096, "host_system_id": host}
            for n, host in enumerate(ids)
        }
        file = workload("nginx", "tps: 1", "proposed: {server: {terraform: vsphere_virtual_machine.x}}")
        found = sizer.check(sizer.load_workload(file), against=plan_of(machines | others)).workloads[0].services["app"]
        return found.ok, "hosts" in codes(found.roles["server"].assumed)

    rule = {"vsphere_compute_cluster_vm_anti_affinity_rule.r": {"virtual_machine_ids": ["v0", "v1"]}}
    assert [hosts("aab"), hosts("abc"), hosts([None] * 2), hosts([None] * 2, **rule)] == [
        (False, False),
        (True, False),
        (True, True),
        (True, False),
    ]


def test_a_real_plans_unknown_names_are_followed_by_reference():
    deployment = {"metadata": [{}], "spec": [{"replicas": "6", "template": [{"spec": [POD]}]}]}
    scaler = {"spec": [{"min_replicas": 2, "max_replicas": 9, "scale_target_ref": [{"kind": "Deployment"}]}]}
    unknown = {
        "kubernetes_deployment.x": {"metadata": [{"name": True}]},
        "kubernetes_horizontal_pod_autoscaler.h": {"spec": [{"scale_target_ref": [{"name": True}]}]},
    }
    reference = {"spec": [{"scale_target_ref": [{"name": {"references": ["kubernetes_deployment.x"]}}]}]}
    configuration = {"resources": [{"address": "kubernetes_horizontal_pod_autoscaler.h", "expressions": reference}]}
    plan = plan_of(
        {"kubernetes_deployment.x": deployment, "kubernetes_horizontal_pod_autoscaler.h": scaler},
        unknown,
        configuration,
    )
    assert checked("terraform: kubernetes_deployment.x", plan).roles["proxy"].proposed.nodes == 2
