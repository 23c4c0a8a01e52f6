"""A size's list price is in proportion to its family's, so that a wrong one in the source is noticed."""

import csv
import re
from collections import defaultdict
from statistics import median

import pytest
import yaml

from tests.helpers import ROOT

FOLDER = ROOT / "profiles" / "machines"
TOLERANCE = 1.105  # a bare-metal size costs up to a tenth more than its virtual twin

# Each is as its source has it; profiles/machines/NOTICE names that source.
EXCEPTIONS = {
    "aws": {
        "x8i.96xlarge": "the largest size of its family",
        "x8i.metal-96xl": "the largest size of its family",
    },
    "azure": {
        **dict.fromkeys(
            ["Standard_B2als_v2", "Standard_B2ls_v2", "Standard_B2pls_v2"], "half the price of the size with 8 GiB"
        ),
        **dict.fromkeys(
            [f"Standard_M{size}" for size in ("64ms", "64-16ms", "64-32ms", "64dms_v2", "64ms_v2")],
            "each of these families has a lower rate at 64 vCPU",
        ),
        **dict.fromkeys(
            [f"Standard_M416{size}" for size in ("bs_v3", "ms_v2", "-208ms_v2", "s_v2", "-208s_v2")],
            "the largest size of its family",
        ),
    },
    "gcp": {"c4-standard-4-lssd": "it has a whole local SSD", "m4-ultramem-224": "the largest size of its family"},
}
FAMILY = {
    "aws": lambda name: name.partition(".")[0],
    "azure": lambda name: re.sub(r"^(Standard_[A-Z]+)[0-9]+(-[0-9]+)?", r"\1", name),
    "gcp": lambda name: re.sub(r"-[0-9]+(?=-|$)", "", name),
}


def out_of_proportion(cloud, prices):
    """By both vCPU and memory. The price of a machine with an accelerator follows neither, so it is left out."""
    with (FOLDER / f"{cloud}.csv").open() as file:
        machines = {row["name"]: row for row in csv.DictReader(file) if not row["accelerated"]}
    families = defaultdict(dict)
    for name in prices.keys() & machines.keys():
        constrained = re.match(r"Standard_[A-Z]+([0-9]+)-", name)  # it costs as much as with all its cores
        vcpu = float(constrained[1] if constrained else machines[name]["vcpu"])
        families[FAMILY[cloud](name)][name] = (prices[name] / vcpu, prices[name] / float(machines[name]["memory_mib"]))
    found = set()
    for rates in families.values():
        usual = [median(each) for each in zip(*rates.values(), strict=True)]
        for name, own in rates.items():
            ratios = [rate / middle for rate, middle in zip(own, usual, strict=True)]
            if min(ratios) > TOLERANCE or max(ratios) < 1 / TOLERANCE:
                found.add(name)
    return found


def hourly(cloud):
    return yaml.safe_load((FOLDER / "prices" / f"{cloud}.yaml").read_bytes())["hourly"]


@pytest.mark.parametrize("cloud", EXCEPTIONS)
def test_every_price_is_in_proportion_or_a_known_exception(cloud):
    assert out_of_proportion(cloud, hourly(cloud)) == EXCEPTIONS[cloud].keys()


@pytest.mark.parametrize(("name", "windows"), [("Standard_E8as_v5", 0.82), ("Standard_B8s_v2", 0.37)])
def test_a_price_with_windows_licence_is_noticed(name, windows):
    assert name in out_of_proportion("azure", hourly("azure") | {name: windows})


def test_the_corrected_prices_of_azure():
    prices = hourly("azure")
    assert [prices[f"Standard_{size}"] for size in ("D2as_v5", "E8as_v5", "B2ats_v2")] == [0.086, 0.452, 0.0094]
