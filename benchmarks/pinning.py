"""How close the choice of node sizes on a pool comes to the best: the most that pinning one role's size saves."""

import argparse
import json
import random
import tempfile
from pathlib import Path
from statistics import median

import sizer
from sizer.profile.library import Library

POLICIES = [{"zones": 1, "survive": "node"}, {"zones": 3, "survive": "node"}, {"zones": 3, "survive": "zone"}]
POOL = {"platform": "eks", "machines": {"from": "aws", "allow": ["m6i.*", "c6i.*", "r6i.*"], "prices": "list"}}


def saving_by_pinning(seed: int, file: Path, library: Library) -> tuple[int, float]:
    """Return a seeded workload's count of roles, and the largest share of its bill that one pin saves."""
    choose = random.Random(seed)
    services = {}
    for number in range(choose.randint(2, 20)):
        inputs = {
            "cpu": round(choose.lognormvariate(0.7, 1.2), 2) + 0.05,
            "memory": f"{choose.choice([200, 900, 3000])}Mi",
        }
        services[f"s{number}"] = {"profile": "generic", "inputs": inputs}
    document = {"policy": choose.choice(POLICIES), "pools": {"main": POOL}, "services": services}

    def cost(changed: dict[str, object]) -> float:
        file.write_text(json.dumps(document | {"services": services | changed}, indent=1))
        return sizer.plan(sizer.load_workload(file, profile_dirs=library)).totals.monthly_cost or 0

    sizes = library.load("generic").roles["server"].shapes.vcpu
    pinned = [
        cost({name: service | {"pin": {"server": {"vcpu": float(vcpu)}}}})
        for name, service in services.items()
        for vcpu in sizes
    ]
    return len(services), max(0, 1 - min(pinned) / cost({}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--workloads", type=int, default=20)
    arguments, savings = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.workloads):
            roles, saving = saving_by_pinning(seed, Path(folder) / "workload.yaml", Library())
            print(f"seed {seed}: {roles} roles, and a pin saves at most {saving:.1%}", flush=True)
            savings.append(saving)
    print(f"a pin saves at most {max(savings):.1%} (aim: under 10%), and a median of {median(savings):.1%}")


if __name__ == "__main__":
    main()
