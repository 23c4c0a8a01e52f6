import pytest

from tests.helpers import NO_SPARE, load, profile, refusal, role


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("1 + 2 * 3 - 4 / 8", 6.5), ("10 - (3 - 1)", 8), ("ceil(100 * 1.1 / 10)", 11), ("floor(7 / 2)", 3),
        ("min(3, 2, 4) + max(1, 50%)", 3), ("1 Gb/s / 25 MB/s", 5), ("2 GiB / 1 MiB", 2048), ("requests * 1 min", 600),
        ("1 if requests > 5/s and not 1 > 2 else 2", 1), ("1 if false or requests == 0 else 2", 2), ("20k / 1e3", 20),
        ("interpolate(15, 0, 0, 10, 100, 20, 300)", 200), ("interpolate(30, 0, 0, 10, 100, 20, 300)", 500),
        ("node.vcpu * fleet.nodes", 2), ("nodes_for(2.5)", 3),
    ],
)  # fmt: skip
def test_values(formula, value):
    path = profile(role=f'estimates: {{x: "{formula}"}}')
    assert role(path, "requests: 10", NO_SPARE).estimates["x"].value == value


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("requests / rat", "did you mean 'rate'"),
        ("requests", "gives a rate, and a plain number is needed"),
        ("requests / rate + 1 GB", "can't add a plain number and a size"),
        ("requests / rate / fleet.nodes", "depends on the fleet"),
        ("node.memory / 1 GB", "depends on node.memory"),
        ("1 if requests else 2", "where a condition should"),
        ("requests / 1,300/s", "ambiguous"),
        ("sum(requests)", "needs a mix"),
        ("requests /", "isn't a formula"),
        ("__import__('os').system('touch hacked')", "formulas don't"),
        ("open('/etc/passwd')", "unknown function"),
        ("rate.__class__", "unknown name"),
        ("9 ** 9 ** 9", "formulas don't"),
        ("[x for x in rate]", "formulas don't"),
        ("(lambda: 1)()", "formulas don't"),
        ("'a' * 999999999", "text stands where a number should"),
        ("1" + " + 1" * 100, "deeper than the limit"),
        ("(" * 300 + "1" + ")" * 300, "isn't a formula"),
        ("1" * 3000, "limit of 2,000 characters"),
    ],
)
def test_faults_are_at_the_profiles_line(formula, message):
    said = refusal(load, profile(rules=f'cpu: {{load: "{formula}"}}'), "requests: 10")
    assert said.startswith("p.yaml:14:19: load: ")
    assert message in said


def test_a_misspelt_choice():
    path = profile(inputs="mode: {deployment: choice, of: [fast, safe]}", role="when: mode == 'fats'")
    assert "did you mean 'fast'" in refusal(load, path, "requests: 1")


def test_a_cycle():
    assert "a -> b -> a" in refusal(load, profile(top="let: {a: b + 1, b: a + 1}"), "requests: 1")


def test_a_long_chain_of_names():
    lets = "let:\n" + "".join(f"  a{i}: a{i + 1}\n" for i in range(2000)) + "  a2000: 1"
    assert "deeper than the limit" in refusal(load, profile(top=lets), "requests: 1")


@pytest.mark.parametrize("seed", ["1e18", "1.00000000000000001"])
def test_numbers_cant_grow_without_bound(seed):
    lets = f"let:\n  a0: {seed} + 0\n" + "".join(f"  a{i + 1}: a{i} * a{i} * a{i} * a{i}\n" for i in range(8))
    assert "past the limit" in refusal(
        role, profile(rules="cpu: {load: requests / rate * a8}", top=lets), "requests: 1"
    )


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("rate / (requests - 1/s)", "divides by zero"),
        ("requests / rate - 1", "negative"),
        ("'interpolate(requests / rate, 2, 0, 1, 1)'", "don't rise"),
    ],
)
def test_faults_that_depend_on_the_inputs(formula, message):
    said = refusal(role, profile(rules=f"cpu: {{load: {formula}}}"), "requests: 1")
    assert (said[:10], message in said) == ("p.yaml:14:", True)
