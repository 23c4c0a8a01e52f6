"""The API server's typed lists, whose items have no kind of their own."""

import json

import pytest
import yaml

from sizer import limits
from tests.helpers import refusal, run, verdict, workload, write

CONTAINER = {"name": "app", "resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}
ITEM = {"metadata": {"name": "login"}, "spec": {"replicas": 3, "template": {"spec": {"containers": [CONTAINER]}}}}
TYPED = {"kind": "DeploymentList", "apiVersion": "apps/v1", "items": [ITEM]}
PROPOSED = "proposed: {server: {kubernetes: Deployment/login}}"


def too_large_for_yaml(document):
    return json.dumps(document) + " " * limits.YAML_BYTES


def judged(text):
    return verdict("generic", "cpu: 1", PROPOSED, against=write("m.yaml", text))


# yaml.dump sorts the keys, which puts the kind after the items.
@pytest.mark.parametrize("written", [json.dumps, yaml.dump, too_large_for_yaml])
@pytest.mark.parametrize(
    "document",
    [TYPED, TYPED | {"items": [ITEM | {"kind": ""}, {}, None]}, {"apiVersion": "v1", "kind": "List", "items": [TYPED]}],
)
def test_an_item_has_the_kind_of_its_list(document, written):
    assert judged(written(document)).proposed.nodes == 3


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (yaml.dump(TYPED | {"kind": "List"}), "m.yaml:3:3:"),
        (too_large_for_yaml(TYPED | {"kind": "List"}), "m.yaml: "),
        (yaml.dump({"apiVersion": "v1", "items": [ITEM]}), "m.yaml:3:3:"),
        ("apiVersion: v1\nkind: ConfigMap\n---\n" + yaml.dump([ITEM]), "m.yaml:4:3:"),
        ("apiVersion: v1\nkind: ConfigMap\n---\n" + yaml.dump(ITEM), "m.yaml:4:1:"),
    ],
    ids=["List", "large List", "no kind of list", "sequence", "document"],
)
def test_an_object_whose_kind_cant_be_known_is_an_error(text, place):
    message = refusal(judged, text)
    assert (message.startswith(place), "has no `kind`" in message) == (True, True)


def test_the_items_of_an_object_that_is_no_list_are_its_own_business():
    menu = {"apiVersion": "example.com/v1", "kind": "Menu", "items": [{"label": "Home"}]}
    assert judged(yaml.dump_all([menu, TYPED])).ok


def test_a_patch_for_an_item_has_the_version_of_its_list():
    file = workload("generic", "cpu: 4", PROPOSED)
    [patch] = yaml.safe_load_all(run("plan", file, "--against", write("m.json", TYPED), "-f", "kubernetes").stdout)
    assert (patch["apiVersion"], patch["kind"]) == ("apps/v1", "Deployment")


def test_the_pods_of_a_pod_list_take_room():
    room = {"cpu": "4", "memory": "8Gi", "pods": "110"}
    nodes = [{"metadata": {"name": name}, "status": {"capacity": room, "allocatable": room}} for name in "abc"]
    pods = [{"metadata": {"name": f"p{n}"}, "spec": {"nodeName": "a", "containers": [CONTAINER]}} for n in range(6)]
    lists = [
        {"kind": f"{kind}List", "apiVersion": "v1", "items": some} for kind, some in [("Node", nodes), ("Pod", pods)]
    ]
    write("m.yaml", yaml.dump_all([TYPED, *json.loads(json.dumps(lists))]))
    file = workload("generic", "cpu: 1", PROPOSED, top="pools: {p: {platform: kubernetes, proposed: {kubernetes: {}}}}")
    result = json.loads(run("check", file, "--against", "m.yaml", "-f", "json", exits=1).stdout)
    assert result["workloads"][0]["pools"]["p"]["requested"]["vcpu"] == 3 + 6
