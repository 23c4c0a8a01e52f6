import csv
from pathlib import Path

import pytest

import sizer
from tests.helpers import NO_SPARE, ROOT, codes, load, refusal, role, service, verdict, write

OURS = "name,vcpu,memory_mib,baseline_mbps,price\nsmall,2,4096,1000,10.5\nlarge,8,16384,,50\n"
COST = "policy: {survive: none, optimize: cost}"


def test_allowed_machines_are_the_shapes():
    # 8 vCPU of work; the two 2xlarge tie but for memory
    planned = role("keycloak", "logins: 120", NO_SPARE, top='machines: {from: aws, allow: ["c6i.*", "m6i.*"]}')
    assert (planned.nodes, planned.machine, planned.memory_mib, planned.monthly_cost) == (1, "c6i.2xlarge", 16384, None)


def test_the_baseline_bandwidth_is_the_default_link():
    pin = "pin: {service_engine: {machine: c6i.2xlarge}}"
    assert role("avi", "throughput: 5 Gbps", pin).constraints["nic"].busy_nodes == 1.6  # 5,000 / 3,125
    assert role("avi", "throughput: 5 Gbps, nic: 10 Gbps", pin).constraints["nic"].busy_nodes == 0.5


def test_a_machine_of_unknown_bandwidth_is_a_last_resort():
    machines = "machines: {{from: aws, allow: [c4.2xlarge{}]}}"
    assert role("avi", "throughput: 5 Gbps", machines.format(", c6i.2xlarge")).machine == "c6i.2xlarge"
    assert codes(service("avi", "throughput: 5 Gbps", machines.format("")).warnings) == ["unknown-bandwidth"]


def test_architecture():
    arm = 'machines: {from: aws, allow: "c7g.*"}'
    assert role("keycloak", "logins: 10", arm).machine == "c7g.large"
    with pytest.raises(sizer.NoFitError, match="amd64"):
        role("avi", "requests: 1k", arm)
    found = verdict("avi", "requests: 1k", "proposed: {service_engine: {nodes: 2, machine: c7g.large}}")
    assert [each.constraint for each in found.failures] == ["architecture"]


def test_cost():
    write("ours.csv", OURS)
    result = sizer.plan(load("keycloak", "logins: 120", COST, "machines: {from: ours.csv}"))
    planned = result.services["app"].roles["server"]
    assert (planned.nodes, planned.machine, result.totals.monthly_cost) == (4, "small", 42)
    assert (
        role("keycloak", "logins: 120", COST, "machines: {from: ours.csv, prices: {large: 41.99}}").machine == "large"
    )


def test_a_missing_price_is_never_zero():
    machines = "machines: {from: aws, allow: [c6i.large, c6i.2xlarge], prices: {c6i.2xlarge: 248.20}}"
    planned = service("keycloak", "logins: 10", COST, machines)
    assert (planned.roles["server"].monthly_cost, codes(planned.warnings)) == (248.2, ["unpriced-machines"])
    mixed = load("keycloak", "logins: 10", COST, machines, top="#\n  other: {profile: nginx, inputs: {tps: 1}}")
    assert sizer.plan(mixed).totals.monthly_cost is None
    assert "needs prices" in refusal(service, "keycloak", "logins: 10", COST, "machines: {from: aws}")


def test_a_role_narrows_what_it_inherits_or_opts_out():
    own = "machines: {identity_server: {allow: [r6i.xlarge]}, analytics_server: none}"
    top = "machines: {from: aws, allow: [m6i.xlarge], prices: {r6i.xlarge: 7}}"
    roles = service("access-manager", "logins: 10, daily_logins: 1k", own, top=top).roles.values()
    assert [(each.machine, each.monthly_cost) for each in roles] == [
        ("r6i.xlarge", 14),
        ("m6i.xlarge", None),
        (None, None),
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("machines: {from: aws, allow: [c6x.*]}", "unknown machine 'c6x.*'"),
        ("machines: {from: aws, prices: {c6i.2xlarg: 1}}", "did you mean 'c6i.2xlarge'"),
        ("machines: {allow: [c6i.large]}", "'from' is missing"),
        ("machines: {from: oracle}", "unknown catalogue"),
        ("machines: {from: aws, servr: {}}", "did you mean 'server'"),
        ("pin: {server: {machine: z9.huge}}", "machines: {from: FILE.csv}"),
        ("pin: {server: {machine: c6i.large, vcpu: 4}}", "c6i.large has 2 vCPU"),
    ],
)
def test_faults(line, message):
    assert message in refusal(load, "keycloak", "logins: 10", line)


@pytest.mark.parametrize(
    "saved",
    [
        OURS.replace(",", ";").replace(".", ",").encode("utf-8-sig"),
        OURS.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        f"Our machines,,,,\n\n{OURS},,,,\n".replace("memory_mib", "Memory (MiB)").replace("vcpu", "vCPU").encode(),
        f"```\n{OURS}Total,10,20480,1000,1\n```\n".encode(),
        OURS.replace("4096", '"4,096"').replace("10.5", "$10.50").encode(),
        b"name;vcpu;memory_mib;price;rack\nsmall;2;4.096;10,50 \xe2\x82\xac;a\n",
    ],
)
def test_a_machine_list_as_spreadsheets_save_it(saved):
    Path("ours.csv").write_bytes(saved)
    planned = role("keycloak", "logins: 120", COST, "machines: {from: ours.csv}")
    assert (planned.machine, planned.memory_mib, planned.monthly_cost) == ("small", 4096, 42)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OURS.replace("4096", "lots"), "ours.csv:2:3: memory_mib: 'lots' is not a number"),
        (OURS.replace("large", "Small"), "ours.csv:3:1: 'Small' is repeated"),
        (OURS.replace("price", "prices"), "did you mean 'price'"),
        (OURS.replace("memory_mib", "store"), "memory_mib is missing; add it. The headings are: name, vcpu, store"),
        (OURS.replace("4096", "4,096"), "ours.csv:2: this row has 6 cells"),
        ("name;vcpu;memory_mib\nsmall;2;4.096\n", "4096 if the dot marks thousands, or 4.0960 if"),
        ("name,vcpu,memory_mib\nsmall,2,4.096\n", "is fractional"),
    ],
)
def test_a_bad_machine_list(text, message):
    assert message in refusal(load, "keycloak", "logins: 1", f"machines: {{from: {write('ours.csv', text)}}}")


@pytest.mark.parametrize("cloud", ["aws", "azure", "gcp"])
def test_an_open_catalogue_gives_a_plain_machine(cloud):
    with (ROOT / "profiles" / "machines" / f"{cloud}.csv").open() as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    planned = role("haproxy", "tps: 5000", f"machines: {{from: {cloud}}}")
    for machine in [planned.machine, *(other.machine for other in planned.alternatives)]:
        assert [rows[machine][key] for key in ("burstable", "previous_generation", "accelerated")] == ["", "", ""]


@pytest.mark.parametrize(
    ("allow", "machine", "warnings"),
    [("t3.xlarge, m3.xlarge, g5.xlarge, c6i.8xlarge", "c6i.8xlarge", []), ("t3.xlarge", "t3.xlarge", ["burstable"]),
     ("g5.xlarge", "g5.xlarge", [])],
)  # fmt: skip
def test_other_machines_are_chosen_only_where_nothing_else_is_allowed(allow, machine, warnings):
    planned = service("secure-gateway", "sessions: 1", f"machines: {{from: aws, allow: [{allow}]}}")
    assert (planned.roles["gateway"].machine, codes(planned.warnings)) == (machine, warnings)


@pytest.mark.parametrize(
    ("text", "unused"),
    [
        ("NAME   ZONE    CPUS  MEMORY_GB  DEPRECATED\n"
         "std-4  zone-a  4     15.00\nstd-4  zone-b  4     15.00\n", "ZONE, DEPRECATED"),
        ("Disks    MemoryInMB    Name    NumberOfCores\n-------  ------------  ------  ---------------\n"
         "         15360         std-4   4\n", "Disks"),
        ("API Name,Instance Memory,vCPUs,Network Performance\n"
         "std-4,15.0 GiB,4 vCPUs,Up to 10 Gigabit\n", "Network Performance"),
        ('Instance type,vCPUs,Architecture,Memory (GiB),Cores\nstd-4,4,"i386, x86_64",15,2\n', "Cores"),
    ],
)  # fmt: skip
def test_a_machine_list_as_a_cloud_prints_it(text, unused):
    planned = service("keycloak", "logins: 1", f"machines: {{from: {write('m.csv', text)}}}")
    server = planned.roles["server"]
    assert (server.machine, server.vcpu, server.memory_mib) == ("std-4", 4, 15360)
    assert f"these columns of m.csv aren't used: {unused}" in [note.message for note in planned.notes]


def test_a_row_of_an_unknown_architecture_is_skipped_with_a_note():
    write("m.csv", "name,vcpu,memory_mib,arch\nodd,2,4096,Graviton\nplain,4,4096,x64\n")
    planned = service("keycloak", "logins: 1", "machines: {from: m.csv}")
    [note] = [note.message for note in planned.notes if note.code == "unknown-architecture"]
    assert (planned.roles["server"].machine, "'graviton'" in note, "odd" in note) == ("plain", True, True)


PRICED = """name,vcpu,memory_gib,arch,price
tiny,1,16,amd64,1
small,2,4,amd64,10
medium,4,8,amd64,%s
large,8,16,amd64,60
arm,8,16,arm64,20
unpriced,8,16,amd64,
"""


@pytest.mark.parametrize(("price", "fleet"), [(23, (2, "medium")), (23.01, (4, "small"))])
def test_balanced_takes_the_fewest_nodes_within_15_percent_of_the_lowest_cost(price, fleet):
    # 8 vCPU of work cost 40 on the small ones. The tiny ones are under the profile's smallest size.
    planned = role("keycloak", "logins: 120", NO_SPARE, f"machines: {{from: {write('m.csv', PRICED % price)}}}")
    assert (planned.nodes, planned.machine) == fleet


@pytest.mark.parametrize(
    ("allow", "today", "machine"), [("'*'", "arm", "arm"), ("'*'", "large", "small"), ("[arm]", "large", "arm")]
)
def test_the_architecture_is_todays_unless_none_is_allowed(allow, today, machine):
    machines = f"machines: {{from: {write('m.csv', PRICED % 30)}, allow: {allow}}}"
    proposed = f"proposed: {{server: {{nodes: 9, machine: {today}}}}}"
    assert role("keycloak", "logins: 120", NO_SPARE, machines, proposed).machine == machine
