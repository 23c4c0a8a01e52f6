"""sizer's admitted pod against the real API server's, for seeded pods."""

import json
import random
import time
from collections import Counter

import pytest

from sizer.deployed.kubernetes import admission, read
from sizer.deployed.kubernetes.pod_spec import FIELDS
from sizer.deployed.mappings.attributes import Resource
from tests.real.control_plane import control_plane, create_namespace, tried_pod

AMOUNTS = {"cpu": ["100m", "250m", "500m", "1", "2", "4"], "memory": ["64Mi", "128Mi", "512Mi", "1Gi", "2Gi", "4Gi"]}
NAMESPACES, PODS = 60, 25


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("cluster")) as client:
        yield client


def some(choose, chance, low, high):
    return {name: choose.choice(amounts[low:high]) for name, amounts in AMOUNTS.items() if choose.random() < chance}


def resources(choose, low=0, high=4):
    if choose.random() < 0.25:
        return dict.fromkeys(("requests", "limits"), some(choose, 1, low, high))
    return {"requests": some(choose, 0.6, low, high), "limits": some(choose, 0.4, low + 2, high + 1)}


def pod_spec(choose):
    def containers(prefix, most, **more):
        names = [f"{prefix}{number}" for number in range(choose.randint(prefix == "app", most))]
        return [{"name": name, "image": "none", "resources": resources(choose), **more} for name in names]

    init = containers("init", 1) + containers("sidecar", 1, restartPolicy="Always")
    choose.shuffle(init)
    own = resources(choose, 3, 6)
    # Release 1.34 calls any pod with an empty block of its own BestEffort, whatever its containers ask for.
    own = {"resources": own} if any(own.values()) and choose.random() < 0.35 else {}
    return {"containers": containers("app", 2), "initContainers": init, **own}


def namespace_objects(choose):
    ratio = {"maxLimitRequestRatio": dict.fromkeys(some(choose, 0.2, 0, 1), choose.choice(["2", "5"]))}
    each = {"type": "Container", "min": some(choose, 0.3, 0, 2), "max": some(choose, 0.3, 3, 6), **ratio}
    each |= {"default": some(choose, 0.3, 2, 4), "defaultRequest": some(choose, 0.3, 1, 3)}
    whole = {"type": "Pod", "min": some(choose, 0.4, 0, 3), "max": some(choose, 0.4, 4, 6), **ratio}
    items = [item for item, chance in ((each, 0.7), (whole, 0.3)) if choose.random() < chance]
    hard = {choose.choice(["requests.cpu", "memory", "limits.cpu", "limits.memory"]): "1Pi"}
    objects = [{"kind": "LimitRange", "spec": {"limits": items}}] if items else []
    return objects + [{"kind": "ResourceQuota", "spec": {"hard": hard}}] * (choose.random() < 0.2)


def template(spec):
    return read.pod_template(Resource("Pod", "it", {"spec": spec}).field(()))


def sizes(pod):
    return {one.name: one.resources for one in pod.containers}, pod.resources


def test_the_admitted_pod_is_the_servers(server):
    choose = random.Random(24)
    namespaces = {f"n{number}": namespace_objects(choose) for number in range(NAMESPACES)}
    namespaces = {name: objects for name, objects in namespaces.items() if create_namespace(server, name, objects)}
    time.sleep(1)  # admission reads them from a cache
    seen, wrong = Counter(), []
    for name, objects in namespaces.items():
        given = [Resource(one["kind"], one["kind"], one) for one in objects]
        ranges = [read.limit_range(one) for one in given if one.kind == "LimitRange"]
        quotas = [read.quota(one) for one in given if one.kind == "ResourceQuota"]
        for spec in (pod_spec(choose) for _ in range(PODS)):
            pod = admission.admitted(template(spec).containers, template(spec).resources, ranges)
            ours = None if admission.refusal(pod, ranges, quotas) else (pod.qos_class, *sizes(pod))
            real = tried_pod(server, name, spec)
            theirs = real and (real["status"]["qosClass"], *sizes(template(real["spec"])))
            seen[theirs[0] if theirs else "refused"] += 1
            wrong += [json.dumps([objects, spec, str(ours), str(theirs)])] if ours != theirs else []
    assert not wrong, f"{len(wrong)} of {seen.total()} differ, such as {min(wrong, key=len)}"
    assert min(seen[outcome] for outcome in ("refused", "Guaranteed", "Burstable", "BestEffort")) > 0, seen


def test_every_field_of_the_servers_pod_spec_is_in_sizers_list(server):
    schemas = server.get("/openapi/v3/api/v1").json()["components"]["schemas"]
    assert sorted(schemas["io.k8s.api.core.v1.PodSpec"]["properties"].keys() - FIELDS.keys()) == []
