"""The bill, the budget, and the documents that show them."""

import csv
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import sizer
from tests.helpers import ROOT, load, refusal, role, run, unwrapped, workload, write

VSPHERE = ROOT / "examples" / "vsphere.yaml"
PRICE = st.integers(0, 9999).map(lambda cents: cents / 100)
PRODUCTS = [
    ("generic", {"cpu": 3, "memory": "700 MiB"}),
    ("postgresql", {"cpu": 1, "data": "90 GB"}),
    ("kafka", {"ingress": "2 MB/s", "retention": "1 day"}),
    ("access-manager", {"logins": 90}),
]
SERVICE = st.builds(
    lambda product, pool, license: {"profile": product[0], "inputs": product[1], "pool": pool, "license": license},
    st.sampled_from(PRODUCTS),
    st.sampled_from(["main", "none"]),
    st.dictionaries(st.sampled_from(["vcpu", "node", "fixed"]), PRICE),
)


@example(
    [{"profile": "generic", "inputs": {"cpu": 3, "memory": "700 MiB"}, "pool": "main", "license": {}}] * 2, 0, 0, 0, 2
)
@given(st.lists(SERVICE, min_size=1, max_size=3), PRICE, PRICE, PRICE, st.integers(1, 3))
def test_the_lines_add_up_to_the_total_and_the_years_to_the_budget(services, vcpu, disk, host_license, years):
    size = {"vcpu": 32, "memory": "256 GiB", "price": "24k per 5 years"}
    document = {
        "growth": {"rate": "50%", "years": years},
        "prices": {"vcpu": vcpu, "memory_gib": 2, "disk_gb": disk},
        "pools": {"main": {"platform": "vsphere", "size": size, "license": {"node": host_license}}},
        "services": {f"s{at}": one for at, one in enumerate(services)},
    }
    loaded = sizer.load_workload(write("w.yaml", document))
    plan, forecast = sizer.plan(loaded), sizer.forecast(loaded)
    by_hand = plan.pools["main"].hosts * (400 + host_license)
    for written, service in zip(services, plan.services.values(), strict=True):
        license = dict.fromkeys(("vcpu", "node", "fixed"), 0) | written["license"]
        by_hand += license["fixed"]
        for one in service.roles.values():
            machine = 0 if written["pool"] == "main" else one.vcpu * vcpu + one.memory_mib / 1024 * 2
            by_hand += one.nodes * (machine + (one.disk_gb or 0) * disk + one.vcpu * license["vcpu"] + license["node"])
    assert round(sum(line.monthly_cost for line in plan.bill), 2) == plan.totals.monthly_cost
    assert plan.totals.monthly_cost == pytest.approx(by_hand, abs=0.005 * len(plan.bill))
    assert len({(line.item, line.kind, line.unit) for line in plan.bill}) == len(plan.bill)

    budget = forecast.budget
    assert (len(budget.years), round(sum(budget.years), 2)) == (years, budget.at_confidence)
    assert forecast.totals[-1].monthly_cost == plan.totals.monthly_cost
    if all(one["pool"] == "main" for one in services):
        # A forecast keeps the last year's node sizes, though a plan for an earlier year might choose others.
        for name, service in plan.services.items():
            pins = {role: {"vcpu": fleet.vcpu} for role, fleet in service.roles.items()}
            document["services"][name] = document["services"][name] | {"pin": pins}
        pinned = sizer.load_workload(write("pinned.yaml", document))
        yearly = [sizer.plan(pinned, at=12 * year).totals.monthly_cost for year in range(1, years + 1)]
        assert budget.years == pytest.approx([12 * cost for cost in yearly], abs=12 * 0.005 * len(plan.bill))


def test_the_example_in_two_sites():
    """Each site carries a Monday's 6 vCPU of Avi, times 1.2 for each year, on engines of 8 vCPU at 70%.

    That takes 2, 2, 2, 3 and 3 engines, and a spare. With 2 Identity Servers and 2 or 3 gateways of 4 vCPU, 18 vCPU of
    Controllers and a console of 2, a site requests from 60 to 72 vCPU. Three hosts of 28.8 take that, and one is spare.
    """
    forecast = sizer.forecast(sizer.load_workload(VSPHERE))
    assert forecast.pools["esx"].hosts_by_year == [4] * 5
    assert [(order.month, order.quantity, order.amount) for order in forecast.orders] == [
        (0, 8, 224_000),
        (0, 1, 120_000),
    ]
    # An engine has 1.3 GiB, and its part of 20 GiB of connections, grown and at 70%. Its disk is twice that and 5 GB.
    engines = [(3, 2 * 19 + 5), (3, 2 * 22 + 5), (3, 2 * 26 + 5), (4, 2 * 22 + 5), (4, 2 * 25 + 5)]
    running = [2 * (4 * 32 * 190 + 3 * 128 * 0.6 + count * (8 * 1200 + disk * 0.6)) for count, disk in engines]
    assert forecast.budget.cash_years == pytest.approx([344_000 + running[0], *running[1:]])
    assert forecast.budget.years == pytest.approx([344_000 / 5 + cost for cost in running])


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_its_page_starts_with_the_order_and_shows_no_key_before_its_last_section(format):
    page = run("forecast", VSPHERE, "-f", format).stdout.rpartition("</head>")[2]
    first_sheet, for_a_manager = page.partition("How the fleets grow")[0], page.partition("For engineers")[0]
    parts = ["Buy 8 hosts", "4 in each site", "The cost in each year", "450,856", "The main risks", "2.49 times"]
    assert sorted(parts, key=first_sheet.index) == parts
    assert "Identity Servers" in for_a_manager
    assert re.findall(r"[a-z]_[a-z]+|`| --[a-z]+", for_a_manager) == []


def test_a_warning_is_among_the_risks_without_its_keys():
    file = workload("generic", "cpu: 1", "proposed: {server: {nodes: 1, vcpu: 4, memory: 1 GiB}}")
    for_a_manager, _, for_engineers = run("forecast", file, "-f", "markdown").stdout.partition("For engineers")
    assert "nothing is left with one replica down." in for_a_manager.partition("How the fleets grow")[0]
    assert ("stateless" in for_a_manager, "stateless" in for_engineers) == (False, True)


def test_a_licence_sways_the_choice_by_cost():
    def vcpu(license):
        top = "policy: {optimize: cost}\nprices: {vcpu: 1, memory_gib: 0}"
        return role("generic", "cpu: 8", f"license: {{{license}}}", top=top).vcpu

    assert (vcpu("vcpu: 10"), vcpu("node: 1000")) == (0.1, 8)


@pytest.mark.parametrize(
    ("line", "top"),
    [("license: {vcpu: -1}", ""), ("license: {node: 5/fortnight}", ""), ("", "prices: {disk_gb: -0.1}"),
     ("", "prices: {vcpu: 1 per moon, memory_gib: 1}"), ("license: {sever: {vcpu: 1}}", "")],
)  # fmt: skip
def test_a_bad_price_is_refused_with_its_line(line, top):
    assert refusal(load, "generic", "cpu: 1", line, top=top).startswith(f"w.yaml:{6 if line else 7}:")


@pytest.mark.parametrize("command", ["plan", "forecast"])
@pytest.mark.parametrize(("disk", "cost"), [("", None), (", disk_gb: 0", 0)])
def test_a_disk_with_no_price_is_named_and_has_no_cost(command, disk, cost):
    file = workload("postgresql", "data: 9 TB, working_set: 1 MB", top=f"prices: {{vcpu: 25, memory_gib: 3{disk}}}")
    plan = sizer.plan(sizer.load_workload(file))
    assert ([line.monthly_cost for line in plan.bill], plan.totals.monthly_cost) == ([56, cost], 56)
    assert ("Costs leave out 18,000 GB of disk for app" in unwrapped(run(command, file).stdout)) == (cost is None)


def test_a_year_is_rounded_once():
    top = "prices: {vcpu: 1/year, memory_gib: 0}\ngrowth: {rate: 0%, years: 2}"
    loaded = load("generic", "cpu: 1", "license: {fixed: 40k/year}", "pin: {server: {vcpu: 1}}", top=top)
    assert sizer.forecast(loaded).budget.years == [40_002, 40_002]
    assert [(line.monthly_cost, line.yearly_cost) for line in sizer.plan(loaded).bill] == [(0.17, 2), (3333.33, 40_000)]


@pytest.mark.parametrize(("price", "is_said"), [("28000", True), ("28000/month", False), ("28k per 5 years", False)])
def test_a_hosts_price_with_no_period_is_said_to_be_for_a_month(price, is_said):
    top = f"pools: {{main: {{platform: vsphere, size: {{vcpu: 32, memory: 512 GiB, price: {price}}}}}}}"
    text = unwrapped(run("plan", workload("generic", "cpu: 1", top=top)).stdout)
    assert ("taken to be for a month; if that is a purchase, write `price: 28000 per 5 years`" in text) == is_said


def test_what_lacks_a_price_is_named():
    text = unwrapped(run("plan", workload("generic", "cpu: 1", "license: {node: 5}")).stdout)
    assert "There is no total cost, since there is no price for the machines of app." in text


@pytest.mark.parametrize(
    ("format", "shown"),
    [("html", "=&lt;b&gt;|*"), ("markdown", r"=&lt;b&gt;\|\*"), ("csv", "'=<b>|*"), ("table", "=<b>|*")],
)
@pytest.mark.parametrize("command", ["plan", "forecast"])
def test_a_currency_stays_text(command, format, shown):
    file = workload("generic", "cpu: 1", top="prices: {vcpu: 1, memory_gib: 1, currency: '=<b>|*'}")
    text = run(command, file, "-f", format).stdout
    assert (shown in text, "<b>|" in text.replace(shown, "")) == (True, False)


@pytest.mark.parametrize("format", ["markdown", "html"])
@pytest.mark.parametrize("command", ["plan", "forecast"])
@pytest.mark.parametrize("explain", [[], ["--explain"]])
def test_flags_and_codes_wait_for_the_last_section(command, format, explain):
    file = workload(
        "keycloak", "logins: 9", "pin: {server: {vcpu: 16}}", "proposed: {server: {kubernetes: Deployment/a}}"
    )
    text = re.sub(r"(?s)<style>.*</style>|var\(--\w+\)", "", run(command, file, "-f", format, *explain).stdout)
    document, _, for_engineers = text.partition("For engineers")
    assert re.search(r"(?s)Load.*9 logins/s.*Zones and disks.*Warning: the figures are for pods", document)
    assert not re.search("--[a-z]|extrapolated", document)
    assert ("extrapolated" in for_engineers, "--against" in for_engineers) == (True, True)


def test_csv_gives_each_warning_on_its_own_role():
    file = workload("access-manager", "logins: 150, daily_logins: 120k, sessions: 1k", top="policy: {zones: 1}")
    warned = {
        row["role"]: row["warnings"] for row in csv.DictReader(run("plan", file, "-f", "csv").stdout.splitlines())
    }
    assert [name for name, codes in warned.items() if "analytics-lag" in codes] == ["analytics_server"]
    assert len(warned) == 3


def test_a_role_that_is_always_one_node_is_named_beside_the_policy():
    text = unwrapped(run("plan", ROOT / "examples" / "access-manager.yaml").stdout)
    assert "N+1, except: - sso: Analytics Servers: no spare" in text
