"""The memory that a plan assumes in place of an input that is left out."""

import pytest

from tests.helpers import codes, role, service, verdict

TLS = "tps: 20k, cipher: ec"
DATABASE = "cpu: 4, data: 2 TB"


@pytest.mark.parametrize(
    ("profile", "inputs", "gib"),
    [
        ("avi", TLS, 2 * 4),
        ("avi-2022", TLS, 2 * 4),
        ("avi", f"{TLS}, connections: 0", 2),
        ("postgresql", DATABASE, 187),  # 200 GB is 186.3 GiB
        ("postgresql", "cpu: 4, data: 1 TB to 2 TB", 173),  # at 90%, it is 1.414 TB × 2^(0.5 × 1.2816 / 1.6449)
        ("postgresql", f"{DATABASE}, working_set: 1 GiB", 2),
        ("valkey", "operations: 1k", 1),
        ("opensearch", "active_shards: 5", 4 * 4),
    ],
)
def test_the_memory_that_is_assumed(profile, inputs, gib):
    name = next(iter(service(profile, inputs).roles))
    assert role(profile, inputs, f"pin: {{{name}: {{vcpu: 4}}}}").memory_mib == gib * 1024


@pytest.mark.parametrize(
    ("allow", "machine", "is_short"),
    [("'m6i.*'", "m6i.12xlarge", False), ("m6i.xlarge, m6i.4xlarge", "m6i.4xlarge", True)],
)
def test_a_machine_has_that_memory_or_else_the_most_that_any_has(allow, machine, is_short):
    planned = service("postgresql", DATABASE, f"machines: {{from: aws, allow: [{allow}]}}")
    [note] = [note.message for note in planned.notes if note.code == "assumed-input"]
    assert (planned.roles["server"].machine, "187 GiB, which is more" in note) == (machine, is_short)


def test_a_pin_needs_no_assumption():
    planned = service("postgresql", DATABASE, "pin: {server: {memory: 8 GiB}}")
    assert (planned.roles["server"].memory_mib, "assumed-input" in codes(planned.notes)) == (8192, False)


def test_an_assumption_never_lowers_todays_memory():
    planned = role("postgresql", DATABASE, "proposed: {server: {nodes: 2, vcpu: 16, memory: 512 GiB}}")
    assert (planned.vcpu, planned.memory_mib) == (4, 512 * 1024)


def test_a_check_lists_the_input_and_fails_nothing():
    found = verdict("postgresql", DATABASE, "proposed: {server: {nodes: 2, vcpu: 4, memory: 1 GiB, disk: 2 TB}}")
    assert (found.ok, [each.message for each in found.assumed]) == (
        True,
        ["memory for working_set (not given; set inputs.working_set)"],
    )
