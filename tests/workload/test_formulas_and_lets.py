"""Load in the business's terms. Keycloak takes 15 logins a second for each vCPU, and HAProxy 1,300 handshakes."""

import pytest

import sizer
from tests.helpers import codes, load, refusal, role, run, service, unwrapped, workload, write

PEOPLE = "let: {employees: 216k, rush: 1 hour}"


def two_services(edge_inputs, *, name="sso", top="", more=""):
    return write(
        "w.yaml",
        f"services:\n  edge: {{profile: haproxy, inputs: {{{edge_inputs}}}{more}}}\n"
        f"  {name}: {{profile: keycloak, inputs: {{logins: 60}}}}\n{top}",
    )


def working(planned):
    return {step.name: " ".join(step.lines) for step in planned.working if step.kind == "formula"}


def test_a_service_whose_name_is_no_identifier():
    file = two_services("tps: =service('my-sso').logins * 65", name="my-sso")
    assert sizer.plan(sizer.load_workload(file)).services["edge"].roles["proxy"].required.vcpu == 3
    assert "service('my-sso')" in refusal(sizer.load_workload, two_services("tps: =my-sso.logins", name="my-sso"))


def test_a_count_is_rounded_up_and_a_let_stays_exact():
    loaded = load("secure-gateway", "sessions: =third * 3 + third", top="let: {third: =1000 / 3}")
    planned = sizer.plan(loaded, explain=True).services["app"].roles["gateway"]
    assert working(planned) == {
        "third": "1000 / 3 = 1,000 ÷ 3 = 333.333",
        "app.sessions": "third * 3 + third = 333.333 × 3 + 333.333 = 1,333.33, taken as 1,334",
    }


def test_a_share_is_capped_and_says_so():
    planned = service("haproxy", "tps: 1300, requests: 1, session_reuse: =3 * 40%")
    assert planned.roles == service("haproxy", "tps: 1300, requests: 1, session_reuse: 100%").roles
    assert "capped" in codes(planned.notes)


def test_a_mix_with_formulas_and_the_rest():
    written = role("avi", "tps: 9k, cipher: {rsa: =old / 2, ec: rest}", top="let: {old: 50%}")
    assert written == role("avi", "tps: 9k, cipher: {rsa: 25%, ec: 75%}")


def test_a_flag_and_a_choice_may_follow_from_a_let():
    inputs = "throughput: 4 Gbps, reencrypt: =sites > 1, platform: \"='esx5' if sites > 1 else 'esx6'\""
    assert role("avi", inputs, top="let: {sites: 2}") == role(
        "avi", "throughput: 4 Gbps, reencrypt: on, platform: esx5"
    )


def test_a_scenario_reaches_what_follows_from_another_service():
    file = two_services("tps: =sso.logins * 65", top="scenarios: {rush: {set: {services.sso.inputs.logins: 120}}}")
    proxy = sizer.plan(sizer.load_workload(file)).services["edge"].roles["proxy"]
    assert (proxy.required.vcpu, proxy.bound_by_scenario) == (6, "rush")


def test_an_unused_let_is_a_note_unless_a_scenario_uses_it():
    top = "let: {spare: 5, peak: 90/s}\nscenarios: {rush: {set: {services.app.inputs.logins: =peak}}}"
    [note] = [note for note in service("keycloak", "logins: 1", top=top).notes if note.code == "unused-let"]
    assert note.message.endswith("the let spare")


@pytest.mark.parametrize(
    ("inputs", "top", "line", "said"),
    [
        ("tps: =employees", PEOPLE, 5, "as in `/ 1 s`"),
        ("tps: =employes / rush", PEOPLE, 5, "did you mean 'employees'"),
        ("tps: employees / rush", PEOPLE, 5, "write '=employees / rush'"),
        ("tps: 1", "let: {a: 1, b: a * 2}", 6, "write '=a * 2'"),
        ("tps: 1k–4k", "", 5, "`A to B`"),
        ("tps: =other.tps", "", 5, "unknown service 'other'"),
        ("tps: =app.requests", "", 5, "isn't given"),
        ("tps: =app.tps * 2", "", 5, "app.tps -> app.tps"),
        ("tps: =1/s - 2/s", "", 5, "negative"),
        ("tps: =1/s / none", "let: {none: 0}", 5, "divides by zero"),
        ("tps: =max(1/s, 2/s)", "", 5, "in quotes"),
        ("tps: =(1 to 2) / 1 s", "", 5, "name the range under `let`"),
        ("tps: 1", "let: {unused: =1 s + 1 GB}", 6, "can't add"),
        ("tps: 1", "let: {head-count: 5}", 6, "letters, digits and underscores"),
        ("tps: 1", "let: [5]", 6, "key: value"),
        ("tps: 1", "let: {a: 1 s to 5 GB}", 6, "from a duration to a size"),
        ("tps: 1", "scenarios: {x: {set: {let.typo: 1}}}", 6, "unknown let 'typo'"),
        ("tps: 1, nic: =link", "let: {link: 1 Gbps}\nscenarios: {x: {set: {let.link: 2 Gbps}}}", 7, "deployment input"),
        ("tps: 1, nic: =link", "let: {link: 1 Gbps to 2 Gbps}", 5, "describes the fleet"),
        ("tps: 1 to 2 to 3", "", 5, "more than two ends"),
        ("tps: 1", "growth: {rate: 1% to 30%, years: 50}", 3, "1,000,000,000, in some samples"),
        ("tps: 0 to 5", "", 5, "starts at zero"),
        ("tps: 150 to 400k", "", 5, "as in 150k to 400k"),
        ("throughput: 1 to 5 Gbps", "", 5, "as in 1 Gbps to 5 Gbps"),
        ("tps: 1, session_reuse: 0% to 50%", "", 5, "strictly between"),
        ("tps: 1", "policy: {confidence: 100%}", 6, "50% to 99%"),
        ("tps: =a / 1 s - 100/s", "let: {a: 100 to 400}", 5, "in some samples, it is negative"),
    ],
)
def test_a_fault_is_at_the_workloads_own_line(inputs, top, line, said):
    message = refusal(service, "haproxy", inputs, top=top)
    assert message.startswith(f"w.yaml:{line}:")
    assert said in message


@pytest.mark.parametrize(
    ("mix", "said"),
    [
        ("rsa: 10% to 60%, ec: 50%", "another is then `rest`"),
        ("rsa: rest, ec: rest", "one share"),
        ("rsa: 10% to 60%, ECDHE-RSA-AES128-GCM-SHA256: 50%, ec: rest", "sum to 110%"),
        ("rsa: =30%, ec: 50%", "sum to 80%"),
    ],
)
def test_a_faulty_mix(mix, said):
    assert said in refusal(load, "avi", f"tps: 1k, cipher: {{{mix}}}")


def test_growth_must_be_alike_through_a_let_and_in_a_scenario():
    own = ", growth: {rate: 5%, years: 1}"
    through_let = two_services("tps: =busy", top="let: {busy: =sso.logins}", more=own)
    assert "grows at another rate" in refusal(sizer.load_workload, through_let)
    top = "growth: {rate: 5%, years: 1}\nscenarios: {boom: {set: {services.sso.growth.rate: 9%}}}"
    assert "grows at another rate" in refusal(sizer.load_workload, two_services("tps: =sso.logins", top=top))


def test_set_refuses_a_let_that_isnt_there():
    file = workload("keycloak", "logins: =employees / rush", top=PEOPLE)
    assert "did you mean 'employees'" in run("plan", file, "--set", "let.employes=1", exits=2).stderr


def test_diff_shows_the_let_that_changed():
    old = workload("keycloak", "logins: =employees / rush", top=PEOPLE, file="old.yaml")
    new = workload("keycloak", "logins: =employees / rush", top="let: {employees: 432k, rush: 60 min}")
    said = unwrapped(run("diff", old, new).stdout)
    assert "app let.employees 216,000 432,000 app logins 60/s 120/s" in said


@pytest.mark.parametrize("formula", ["=b", "=b.c"])
def test_a_faulty_let_in_a_file_with_no_services(formula):
    assert "'services' is missing" in refusal(sizer.load_workload, write("w.yaml", f"let: {{a: {formula}}}"))
