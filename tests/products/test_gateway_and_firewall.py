"""Expected values are copied from the vendors' papers."""

import pytest

from tests.helpers import NO_SPARE, codes, role, service


@pytest.mark.parametrize(
    ("profile", "inputs", "most", "more"),
    [
        ("secure-gateway", "sessions: {}", 1000, 1001),
        ("secure-gateway", "sessions: {}, deployment: most-secure", 850, 851),
        ("secure-gateway", "logons: {}", 20, 20.1),
        ("secure-gateway", "logons: {}, deployment: most-secure", 18, 18.1),
        ("sidewinder", "throughput: {{packet-filter: {} Mb/s}}", 635.2, 635.21),
        ("sidewinder", "throughput: {{generic-proxy: {} Mb/s}}", 361.6, 361.61),
        ("sidewinder", "throughput: {{application-proxy: {} Mb/s}}", 173.89, 173.9),  # 361.6 × 5.54 / 11.52
        ("sidewinder", "throughput: {{smartfilter: {} Mb/s}}", 169.18, 169.19),  # 361.6 × 5.39 / 11.52
        ("sidewinder", "http_connections: {}", 2010.8, 2010.9),
    ],
)
def test_each_limit_fills_one_node(profile, inputs, most, more):
    assert [role(profile, inputs.format(demand), NO_SPARE).nodes for demand in (most, more)] == [1, 2]


@pytest.mark.parametrize(
    ("deployment", "sessions", "row"),
    [
        ("basic", 1, (41.11, 10.91, 70.40, 550)), ("basic", 101, (75.26, 15.7, 88.35, 495)),
        ("basic", 500, (80.53, 16.65, 92.78, 473)), ("basic", 750, (84.62, 16.14, 94.35, 515)),
        ("basic", 1000, (89.12, 18.12, 98.45, 725)), ("most-secure", 100, (55.23, 15.22, 88.54, 575)),
        ("most-secure", 250, (81.47, 17.37, 95.42, 602)), ("most-secure", 500, (83.56, 17.69, 91.70, 574)),
        ("most-secure", 750, (86.42, 19.74, 98.65, 572)), ("most-secure", 850, (86.42, 19.74, 98.65, 572)),
    ],
)  # fmt: skip
def test_each_row_of_estimates(deployment, sessions, row):
    planned = service("secure-gateway", f"sessions: {sessions}, deployment: {deployment}")
    estimates = {name: each.value for name, each in planned.roles["gateway"].estimates.items()}
    assert tuple(estimates[name] for name in ("mean_cpu", "mean_latency", "worst_cpu", "worst_latency")) == row
    assert estimates["bandwidth"] == sessions * 16 / 1000
    assert ("estimate-extrapolated" in codes(planned.notes)) == (sessions == 850)
