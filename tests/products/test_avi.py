"""Expected values are copied from the vendor's pages, or worked out in the comment beside them."""

import pytest

from tests.helpers import GCM, NO_SPARE, codes, load, refusal, role, service, size

TPS = {
    "ECDH-ECDSA-AES256-SHA": (5107, 9352, 16091, 34543),
    "ECDHE-ECDSA-AES256-SHA": (4011, 7950, 12173, 26040),
    GCM: (4543, 9237, 15979, 33994),
    "AES128-GCM-SHA256": (1476, 2740, 5314, 9586),
    "DHE-RSA-AES128-GCM-SHA256": (828, 1538, 2939, 5220),
}


@pytest.mark.parametrize(
    ("cipher", "vcpu", "tps"),
    [(name, *cell) for name, row in TPS.items() for cell in zip((2, 4, 8, 16), row, strict=True)],
)
def test_each_cell_exactly_fills_one_engine(cipher, vcpu, tps):
    pin = f"pin: {{service_engine: {{vcpu: {vcpu}}}}}"
    assert [role("avi", f"tps: {n}, cipher: {cipher}", pin, NO_SPARE).nodes for n in (tps, tps + 1)] == [1, 2]


def test_the_vendors_15_cores():
    assert role("avi", "tps: 20k, cipher: ec, throughput: 5 Gbps", NO_SPARE).required.vcpu == 15


def test_the_whole_result():
    engine = role("avi", f"tps: 20k, cipher: {GCM}, throughput: 5 Gbps, connections: 0")
    cpu = engine.constraints["cpu"]  # 20,000 / 15,979 + 5 / 8 = 1.877, on 3 engines and on 2
    assert (cpu.busy_nodes, cpu.utilization, cpu.utilization_after_failure) == (1.877, 0.626, 0.938)
    assert (engine.bound_by, engine.nodes_per_zone, engine.required.memory_mib) == ("cpu", 3, 0)
    assert [size(each) for each in engine.alternatives] == [(2, 16, 3072), (5, 4, 2048), (8, 2, 2048)]
    assert engine.settings == {
        "vcpus_per_se": "8", "memory_per_se": "2048", "disk_per_se": "15", "connection_memory_percentage": "50",
        "app_cache_percent": "0", "app_learning_memory_percent": "0",
        "max_se": "3", "min_scaleout_per_vs": "3", "max_scaleout_per_vs": "3", "buffer_se": "0",
    }  # fmt: skip


def test_connection_kinds():
    # 40 + 20 + 10 GB = 66,758 MiB; twice that and 0.7 GB, over two engines, is 70,700 MB each
    engine = role("avi", "connections: 1M, http_connections: 1M, tcp_connections: 1M")
    assert (engine.required.memory_mib, size(engine), engine.bound_by) == (66758, (3, 2, 71 * 1024), "memory")


def test_bare_metal_has_no_packet_or_request_ceiling():
    assert list(role("avi", "throughput: 1 Gbps, requests: 1k, platform: bare-metal").constraints) == ["cpu", "nic"]


def test_one_vcpu_takes_the_nearest_columns_rate():
    planned = service("avi", f"tps: 4543, cipher: {GCM}", "pin: {service_engine: {vcpu: 1}}", NO_SPARE)
    assert (planned.roles["service_engine"].nodes, codes(planned.warnings)) == (2, ["extrapolated"])


@pytest.mark.parametrize(("reuse", "warns"), [("90%", []), ("91%", ["extrapolated"])])
def test_session_reuse(reuse, warns):
    planned = service("avi", f"tps: 1k, cipher: ec, session_reuse: {reuse}")
    assert codes(planned.warnings) == warns
    assert any("counted as free" in note.message for note in planned.notes)


def test_cipher_errors():
    assert "write ec or rsa" in refusal(load, "avi", "tps: 1k, cipher: TLS_AES_128_GCM_SHA256")
    assert "cipher is required with tps" in refusal(load, "avi", "tps: 1k")
