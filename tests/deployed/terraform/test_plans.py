import json
from pathlib import Path

import pytest

import sizer
from sizer.deployed.addresses import read_segments, read_terraform_address
from sizer.deployed.mappings.attributes import EVERY, read_attribute_path
from tests.helpers import DATA, codes, load, refusal, size, verdict, write

REAL = DATA / "plan-aws-k8s.json"
ENGINES = {
    "vcpus_per_se": "2",
    "memory_per_se": "81920",
    "min_scaleout_per_vs": "2",
    "max_scaleout_per_vs": "8",
    "max_se": "6",
}


def plan_of(resources, unknown=None, configuration=None, **more):
    """`resources` maps addresses to values; each goes into a child module of its own."""
    modules = []
    for address, values in resources.items():
        *_, kind, name = read_segments(address)
        entry = {"address": address, "mode": "managed", "type": kind.name, "name": name.name, "values": values}
        modules.append({"child_modules": [{"resources": [entry]}]})
    changes = [{"address": address, "change": {"after_unknown": marks}} for address, marks in (unknown or {}).items()]
    plan = {"planned_values": {"root_module": {"child_modules": modules}}, "resource_changes": changes}
    return write("plan.json", plan | {"configuration": {"root_module": configuration or {}}} | more)


def read(proposed, against, *lines):
    return verdict(
        "nginx", "tps: 1", f"proposed: {{server: {{terraform: {proposed}}}}}", *lines, against=against
    ).proposed


def edited(address, change):
    plan = json.loads(REAL.read_text())
    values = next(each for each in plan["planned_values"]["root_module"]["resources"] if each["address"] == address)
    marks = next(each for each in plan["resource_changes"] if each["address"] == address)
    change(values["values"], marks["change"]["after_unknown"])
    return write("plan.json", plan)


@pytest.mark.parametrize(
    ("proposed", "fleet", "machine"),
    [
        ("aws_instance.lb", (2, 4, 16384), "m6i.xlarge"),
        ("'aws_instance.lb[1]'", (1, 4, 16384), "m6i.xlarge"),
        ("aws_autoscaling_group.web", (3, 8, 16384), "c6i.2xlarge"),
        ("aws_autoscaling_group.web, count: ceiling", (9, 8, 16384), "c6i.2xlarge"),
        ("kubernetes_deployment_v1.api", (4, 0.5, 512), None),
    ],
)
def test_the_real_plan(proposed, fleet, machine):
    found = read(proposed, REAL)
    assert (size(found), found.machine) == (fleet, machine)


@pytest.mark.parametrize(
    ("proposed", "message"),
    [
        ("kubernetes_deployment.bare", "unknown until apply"),
        ("aws_instance.lbs", "matches nothing"),
        ("'aws_instance.lb[2]'", "matches nothing"),
        ("module.x.aws_instance.lb", "matches nothing"),
        ("aws_launch_template.web", "give `attributes"),
        ("aws_instance.lb, attributes: {machine: id}", "id is unset, and so unknown until apply"),
    ],
)
def test_what_the_real_plan_doesnt_tell(proposed, message):
    said = refusal(read, proposed, REAL)
    assert (said[:9], message in said) == ("w.yaml:6:", True), said


def container(tree):
    return tree["spec"][0]["template"][0]["spec"][0]["container"]


def test_limits_stand_in_for_requests_and_one_container_counts():
    def change(values, _):
        container(values).append({"name": "second", "resources": [{"limits": {"cpu": "250m", "memory": "1G"}}]})

    plan = edited("kubernetes_deployment_v1.api", change)
    assert size(read("kubernetes_deployment_v1.api, container: second", plan)) == (4, 0.25, 953.674)
    assert "several containers" in refusal(read, "kubernetes_deployment_v1.api", plan)


def test_limits_dont_stand_in_for_requests_that_are_unknown():
    def change(values, marks):
        del container(values)[0]["resources"][0]["requests"]
        container(marks)[0]["resources"][0]["requests"] = True

    assert "unknown until apply" in refusal(
        read, "kubernetes_deployment_v1.api", edited("kubernetes_deployment_v1.api", change)
    )


def mixed(*overrides):
    def change(values, marks):
        values["mixed_instances_policy"] = [{"launch_template": [{"override": list(overrides)}]}]
        del marks["mixed_instances_policy"]

    return edited("aws_autoscaling_group.web", change)


def test_a_mixed_policy_overrides_the_template_and_counts_as_the_smallest():
    plan = mixed({"instance_type": "r6i.large"}, {"instance_type": "c6i.xlarge"})
    assert size(read("aws_autoscaling_group.web", plan)) == (3, 2, 8192)


def test_weighted_capacity_isnt_a_count_of_nodes():
    plan = mixed({"instance_type": "c6i.large", "weighted_capacity": "4"})
    assert "weighted_capacity is set" in refusal(read, "aws_autoscaling_group.web", plan)


@pytest.mark.parametrize(("version", "found"), [("$Latest", True), ("3", True), ("2", False)])
def test_an_existing_template_is_found_by_its_id(version, found):
    plan = plan_of({
        "aws_autoscaling_group.g": {"min_size": 2, "launch_template": [{"id": "lt-2", "version": version}]},
        "aws_launch_template.a": {"id": "lt-1", "instance_type": "c6i.large"},
        "aws_launch_template.b": {"id": "lt-2", "instance_type": "c6i.xlarge", "latest_version": 3},
    })  # fmt: skip
    if found:
        assert read("aws_autoscaling_group.g", plan).machine == "c6i.xlarge"
    else:
        assert "older version" in refusal(read, "aws_autoscaling_group.g", plan)


def test_a_new_template_is_followed_through_a_variable_and_an_output():
    group = {
        "address": "aws_autoscaling_group.g",
        "expressions": {"launch_template": [{"id": {"references": ["var.t"]}}]},
    }
    references = ["aws_launch_template.t[1].id", "aws_launch_template.t[1]", "aws_launch_template.t"]
    calls = {
        "web": {
            "expressions": {"t": {"references": ["module.base.id", "module.base"]}},
            "module": {"resources": [group]},
        },
        "base": {"module": {"outputs": {"id": {"expression": {"references": references}}}}},
    }
    resources = {
        "module.web.aws_autoscaling_group.g": {"min_size": 2, "launch_template": [{}]},
        "module.base.aws_launch_template.t[0]": {"instance_type": "c6i.large"},
        "module.base.aws_launch_template.t[1]": {"instance_type": "c6i.xlarge"},
    }
    unknown = {"module.web.aws_autoscaling_group.g": {"launch_template": [{"id": True}]}}
    assert read("module.web.aws_autoscaling_group.g", plan_of(resources, unknown, {"module_calls": calls})).vcpu == 4
    assert "can't be found" in refusal(read, "module.web.aws_autoscaling_group.g", plan_of(resources, unknown))


def test_an_address_covers_its_instances_and_no_others():
    plan = plan_of({
        'module.lb["a.b"].vsphere_virtual_machine.vm[0]': {"num_cpus": 8, "memory": 4096},
        'module.lb["c"].vsphere_virtual_machine.vm[0]': {"num_cpus": 4, "memory": 8192},
        "module.lb2.vsphere_virtual_machine.vm": {"num_cpus": 1, "memory": 1},
    })  # fmt: skip
    assert size(read("module.lb.vsphere_virtual_machine.vm", plan)) == (2, 4, 4096)
    assert size(read("""'module.lb["a.b"].vsphere_virtual_machine.vm'""", plan)) == (1, 8, 4096)


@pytest.mark.parametrize(
    ("values", "count", "fleet"),
    [
        (ENGINES, "running", (2, 2, 81920)),
        (ENGINES, "ceiling", (6, 2, 81920)),
        (ENGINES | {"min_scaleout_per_vs": "7"}, "running", (6, 2, 81920)),
        ({}, "running", (1, 1, 2048)),
        ({"max_se": None}, "ceiling", (4, 1, 2048)),
    ],
)
def test_a_service_engine_group(values, count, fleet):
    assert (
        size(read(f"avi_serviceenginegroup.e, count: {count}", plan_of({"avi_serviceenginegroup.e": values}))) == fleet
    )


@pytest.mark.parametrize(("percentage", "ok"), [("50", True), (None, True), ("40", False)])
def test_connection_memory_is_judged_as_deployed(percentage, ok):
    # 39.6 GB of connections take 49.9% of the 79,300 MB that are free
    plan = plan_of({"avi_serviceenginegroup.e": ENGINES | {"connection_memory_percentage": percentage}})
    proposed = "proposed: {service_engine: {terraform: avi_serviceenginegroup.e}}"
    assert verdict("avi", "connections: 990k, connection_memory: 20%", proposed, against=plan).ok is ok


def test_a_setting_that_is_unknown_isnt_given_its_default():
    plan = plan_of(
        {"avi_serviceenginegroup.e": ENGINES}, {"avi_serviceenginegroup.e": {"connection_memory_percentage": True}}
    )
    proposed = "proposed: {service_engine: {terraform: avi_serviceenginegroup.e}}"
    assert "unknown until apply" in refusal(verdict, "avi", "connections: 1", proposed, against=plan)


def test_attribute_paths_and_the_users_own_machines():
    plan = plan_of({"terraform_data.x": {"input": {"n": "3", "sizes": [{"cpu": 2, "mib": "2048"}], "type": "ours"}}})
    paths = "nodes: input.n, vcpu: 'input.sizes[0].cpu', memory_mib: input.sizes.0.mib"
    assert size(read(f"terraform_data.x, attributes: {{{paths}}}", plan)) == (3, 2, 2048)
    write("m.csv", "name,vcpu,memory_mib\nours,6,9000\n")
    assert size(read("terraform_data.x, attributes: {machine: input.type}", plan, "machines: {from: m.csv}")) == (
        1,
        6,
        9000,
    )


@pytest.mark.parametrize(
    "attributes", ["machine: input.p", "vcpu: input.p, memory_mib: input", "nodes: input.p, machine: input"]
)
def test_a_path_to_a_secret_doesnt_print_it(attributes):
    said = refusal(
        read,
        f"terraform_data.x, attributes: {{{attributes}}}",
        plan_of({"terraform_data.x": {"input": {"p": "hunter2"}}}),
    )
    assert ("input.p" in said, "hunter2" in said) == (True, False)


def test_an_unknown_machine_type_says_how_to_supply_it():
    said = refusal(read, "aws_instance.x", plan_of({"aws_instance.x": {"instance_type": "z9.huge"}}))
    assert ("'z9.huge'" in said, "machines: {from: FILE.csv}" in said) == (True, True)


def test_a_user_can_add_a_resource_type(monkeypatch):
    write("own/terraform/resources.yaml", "resources: {our_vm: {vcpu: cores, memory_mib: ram}}")
    monkeypatch.setenv("SIZER_PROFILES", str(Path("own")))
    assert size(read("our_vm.a", plan_of({"our_vm.a": {"cores": 2, "ram": 2048}}))) == (1, 2, 2048)


def test_a_partial_plan_and_a_resource_counted_twice_warn():
    plan = plan_of({"aws_instance.x": {"instance_type": "m6i.xlarge"}}, complete=False)
    proposed = "proposed: {identity_server: {terraform: aws_instance.x}, access_gateway: {terraform: aws_instance.x}}"
    result = sizer.check(load("access-manager", "logins: 1", proposed), against=plan)
    assert codes(result.workloads[0].services["app"].warnings) == ["partial-plan", "shared-resource"]


def test_paths_are_read_whole():
    assert read_attribute_path('a[0].b["c.d"][*].e-f') == ("a", 0, "b", "c.d", EVERY, "e-f")


@pytest.mark.parametrize(
    "text", ["", "a", "a.b.c", "module.a", "a[0].b", "a.b[", "a.b.", "data.a.b", "a.b[*]", "a.b[0]x"]
)
def test_bad_addresses(text):
    with pytest.raises(ValueError, match="address"):
        read_terraform_address(text)
