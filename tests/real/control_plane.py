"""Kubernetes' real API server and scheduler, on loopback and with no kubelet."""

import os
import secrets
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import httpx
import pytest

LIFETIME = "900"  # seconds, after which each server ends by itself
_NOT_ADMITTING = "ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def control_plane(folder, *, schedules=False):
    """Give a client of the API server. Where it `schedules`, controllers get pods, and pods get hosts."""
    if not (shutil.which("kube-apiserver") or os.environ.get("SIZER_REQUIRE_KUBERNETES")):
        pytest.skip("kube-apiserver isn't installed; .ci/run installs it")
    token, port, store = secrets.token_hex(8), free_port(), f"http://127.0.0.1:{free_port()}"
    subprocess.run(["openssl", "genrsa", "-out", "key.pem", "2048"], cwd=folder, check=True, capture_output=True)
    (folder / "users.csv").write_text(f"{token},tests,1,system:masters\n")
    (folder / "kubeconfig").write_text(f"""
        current-context: it
        contexts: [{{name: it, context: {{cluster: it, user: it}}}}]
        users: [{{name: it, user: {{token: "{token}"}}}}]
        clusters: [{{name: it, cluster: {{server: "https://127.0.0.1:{port}", insecure-skip-tls-verify: true}}}}]
    """)
    with ExitStack() as stack:

        def start(program, **flags):
            arguments = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = subprocess.Popen(["timeout", "-k", "2", LIFETIME, program, *arguments], cwd=folder, **quiet)
            stack.callback(lambda: (process.terminate(), process.wait()))

        peers = f"http://127.0.0.1:{free_port()}"
        start(
            "etcd", listen_client_urls=store, advertise_client_urls=store, listen_peer_urls=peers, unsafe_no_fsync=True
        )
        start(
            "kube-apiserver", etcd_servers=store, bind_address="127.0.0.1", advertise_address="127.0.0.1",
            secure_port=port, cert_dir="certificates", token_auth_file="users.csv", endpoint_reconciler_type="none",
            service_account_key_file="key.pem", service_account_signing_key_file="key.pem",
            service_account_issuer="tests", disable_admission_plugins=_NOT_ADMITTING,
        )  # fmt: skip
        headers = {"Authorization": f"Bearer {token}"}
        client = httpx.Client(
            base_url=f"https://127.0.0.1:{port}", headers=headers, verify=False, trust_env=False, timeout=60
        )
        stack.enter_context(client)
        for _ in range(240):
            time.sleep(0.25)
            with suppress(httpx.TransportError):
                if client.get("/readyz").is_success and client.get("/api/v1/namespaces/default").is_success:
                    break
        else:
            raise TimeoutError("the API server didn't start")
        if schedules:
            common = {"kubeconfig": "kubeconfig", "secure_port": 0, "leader_elect": False, "kube_api_qps": 999}
            start(
                "kube-controller-manager", controllers="replicaset,deployment,statefulset", kube_api_burst=999, **common
            )
            start("kube-scheduler", kube_api_burst=999, **common)
        yield client


def create_namespace(client, name, objects=()):
    """It has these limit ranges and quotas. It gives false if the server refuses one of them."""
    client.post("/api/v1/namespaces", json={"metadata": {"name": name}}).raise_for_status()
    for one in objects:
        path = f"/api/v1/namespaces/{name}/{one['kind'].lower()}s"
        if not (created := client.post(path, json=one | {"metadata": {"name": "it"}})).is_success:
            return False
        if hard := one["spec"].get("hard"):  # a controller would fill this in
            status = {"hard": hard, "used": dict.fromkeys(hard, "0")}
            client.put(f"{path}/it/status", json=created.json() | {"status": status}).raise_for_status()
    return True


def tried_pod(client, namespace, spec):
    """The pod that the server would create, or None if it refuses it."""
    pod = {"metadata": {"name": "it"}, "spec": spec}
    reply = client.post(f"/api/v1/namespaces/{namespace}/pods", params={"dryRun": "All"}, json=pod)
    assert reply.status_code in (201, 403, 422), reply.text
    return reply.json() if reply.is_success else None
