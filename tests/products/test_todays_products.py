"""Expected values are copied from the vendors' pages, or worked out in the comment beside them."""

import pytest

from tests.helpers import NO_SPARE, codes, role, service, size


def test_keycloaks_worked_example():
    pod = role("keycloak", "logins: 45, client_grants: 360, refreshes: 360", "policy: {survive: none, min_nodes: 3}")
    assert (size(pod), pod.required.vcpu) == ((3, 3, 1250), 9)
    assert (pod.settings["cpu_limit"], pod.settings["memory_limit_mib"]) == ("7.5", "1360")
    assert pod.estimates["database_write_iops"].value == 5670  # 405 / 100 × 1,400


@pytest.mark.parametrize(("name", "tested"), [("logins", 300), ("client_grants", 2000), ("refreshes", 435)])
def test_keycloak_warns_past_what_was_tested(name, tested):
    assert [codes(service("keycloak", f"{name}: {n}").warnings) for n in (tested, tested + 1)] == [[], ["extrapolated"]]


@pytest.mark.parametrize(
    "inputs",
    ["tps: 1300", "tps: 13100, session_reuse: 100%", "http_connection_rate: 82000", "http_requests: 243000",
     "requests: 160000", "http_throughput: 10 Gbps", "throughput: 4.6 Gbps"],
)  # fmt: skip
def test_each_haproxy_rate_fills_one_core(inputs):
    assert role("haproxy", inputs).required.vcpu == 1


@pytest.mark.parametrize(
    "inputs", ["http_connections: 20000", "connections: 8000", "connections: 5000, reencrypt: true"]
)
def test_each_haproxy_count_fills_one_gb(inputs):
    assert role("haproxy", inputs).required.memory_mib == 1024


@pytest.mark.parametrize("inputs", ["http_connection_rate: 164000", "http_throughput: 20 Gbps, nic: 100 Gbps"])
def test_more_cores_give_haproxy_no_more_connections_or_bandwidth(inputs):
    assert role("haproxy", inputs, "pin: {proxy: {vcpu: 16}}", NO_SPARE).nodes == 2


NGINX = {
    1: (428, 71_561, 40_207, 23_308, 4_830),
    2: (869, 151_325, 85_139, 48_654, 9_871),
    4: (1_735, 324_654, 178_395, 96_808, 19_355),
    8: (3_399, 647_213, 359_576, 198_818, 38_900),
    16: (6_676, 1_262_999, 690_329, 383_860, 77_427),
    32: (10_136, 2_197_336, 1_207_959, 692_804, 90_430),  # no figure for handshakes: 10,274 − 207 × 8 / 12
    36: (10_067, 2_175_945, 1_239_624, 733_745, 89_842),
}
COLUMNS = ["tps: {}", *(f"requests: {{}}, reply_size: {kb} kB" for kb in (0, 1, 10, 100))]


@pytest.mark.parametrize(("cores", "row"), NGINX.items())
def test_each_nginx_cell_exactly_fills_one_node(cores, row):
    for inputs, cell in zip(COLUMNS, row, strict=True):
        pin = f"pin: {{server: {{vcpu: {cores}}}}}"
        assert [role("nginx", inputs.format(n), pin, NO_SPARE).nodes for n in (cell, cell + 1)] == [1, 2]


def test_nginx_on_24_cores():
    assert role("nginx", "tps: 10274", "pin: {server: {vcpu: 24}}").required.vcpu == 24


def test_a_table_that_falls_is_searched_whole():
    # 90,000 replies of 100 kB fit 32 cores (90,430) and not 36 (89,842)
    planned = role("nginx", "requests: 90000, reply_size: 100 kB", "policy: {survive: none, optimize: nodes}")
    assert (planned.nodes, planned.vcpu) == (1, 32)
