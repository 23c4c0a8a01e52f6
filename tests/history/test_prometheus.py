"""HTTP and its faults, on a mock."""

import base64
import json
import shutil
import subprocess
import time
from pathlib import Path

import pytest

import sizer
from sizer import limits
from sizer.history import client
from tests.helpers import codes, refusal, run, write
from tests.history.helpers import END, UNTIL, matrix, mock, observing, said

OWN = "queries: {logins: 'sum(rate(x[5m]))'}"
SECRET = "s3cr3t-w0rd"
DAY = 86_400


def steady(request):
    return matrix(request, lambda time: 30)


def seen(answer, profile="keycloak", block=OWN, **options):
    with mock(answer) as (url, requests):
        result = sizer.observe(
            observing(profile, block=block), prometheus=url, **{"until": UNTIL, "window": "2d"} | options
        )
    return result.services["app"], without_probes(requests)


def without_probes(requests):
    return [request for request in requests if not request["query"].startswith("min(count_over_time(")]


def failure(answer, profile="keycloak", block=OWN, user=""):
    write("w.observed.yaml", "the old file")
    with mock(answer) as (url, requests):
        arguments = ("--prometheus", url.replace("//", f"//{user}"), "--window", "1d")
        message = run("observe", observing(profile, block=block), *arguments, exits=2).stderr
    assert Path("w.observed.yaml").read_text() == "the old file"
    return message, requests


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(client, "_PAUSES", (0, 0, 0))


def test_a_long_window_is_split_on_whole_steps():
    peak = END - 14_920 * 300  # the first step of the second part
    service, requests = seen(
        lambda request: matrix(request, lambda time: 30 + (time == peak)), window="90d", until="2026-04-01T00:04:59Z"
    )
    steps = [time for request in requests for time in range(int(request["start"]), int(request["end"]) + 1, 300)]
    assert (len(requests), steps) == (3, list(range(END - 90 * DAY + 300, END + 1, 300)))
    assert (service.seen.peaks["logins"].value, codes(service.notes), service.warnings) == ("31/s", ["queries"], [])


def test_labels_stay_text():
    _, requests = seen(steady, "haproxy", block=r"""labels: {job: 'a"} or x{\ $step', pod: [a.b, 'c|d']}""")
    labels = r'job="a\"} or x{\\ $step",pod=~"a\\.b|c\\|d"'
    assert requests[0]["query"] == f"sum(rate(haproxy_frontend_connections_total{{{labels}}}[300s]))"


def test_an_empty_query_is_an_error_that_shows_it():
    message, _ = failure(
        lambda request: matrix(request) if "bytes_in" in request["query"] else steady(request),
        "haproxy",
        "labels: {job: a}",
    )
    assert "throughput: the query is empty" in message
    assert 'sum(rate(haproxy_frontend_bytes_in_total{job="a"}[300s]))' in message
    assert "the query is empty" in failure(lambda request: matrix(request, lambda time: "NaN"))[0]


def test_only_a_marked_query_counts_as_zero_and_never_all_of_them():
    service, _ = seen(
        lambda request: matrix(request) if "event=" in request["query"] else steady(request), block="labels: {job: a}"
    )
    assert service.warnings == []
    assert service.seen.peaks["refreshes"].value == "0/s"
    assert "refreshes has no series, and counts as zero" in said(service.notes)
    assert "the query is empty" in failure(matrix, block="labels: {job: a}")[0]


@pytest.mark.parametrize(
    ("series", "more", "warns", "text"),
    [
        ([lambda time: 30 if time > END - DAY else None], {}, False, "only 1 day of the 2 days asked for"),
        ([lambda time: 30 if time < END - DAY - 600 else None], {}, True, "early"),
        ([lambda time: "+Inf" if time == END - 600 else 30], {}, False, "no data for 5 min"),
        ([lambda time: 10, lambda time: 20], {}, False, "2 series, which are added up"),
        ([lambda time: 30], {"warnings": ["a store is down"]}, True, "may be partial, since it warns: a store is down"),
        ([lambda time: 30], {"isPartial": True}, True, "partial"),
    ],
)
def test_what_is_said_of_an_answer(series, more, warns, text):
    service, _ = seen(lambda request: matrix(request, *series, **more))
    assert service.seen.peaks["logins"].value == "30/s"
    assert text in said(service.warnings if warns else service.notes)


def test_a_hint_about_a_name_is_no_partial_answer():
    hint = "PromQL info: metric might not be a counter"
    assert seen(lambda request: matrix(request, lambda time: 30, warnings=[hint]))[0].warnings == []


def test_a_step_longer_than_the_querys_own_range():
    assert codes(seen(steady, step="1h")[0].warnings) == ["partial-history"]
    assert seen(steady, block="queries: {logins: 'max_over_time(rate(x[5m])[$step:5m])'}", step="1h")[0].warnings == []


def test_a_profile_says_how_far_its_queries_were_checked():
    with mock(steady) as (url, _):
        service = sizer.observe(observing("avi", "cipher: ec", block="labels: {name: a}"), prometheus=url, window="1d")
    assert "never tried on the real product" in said(service.services["app"].notes)


@pytest.mark.parametrize("status", [429, 503])
def test_it_tries_again_but_not_for_ever(status):
    answers = iter([(status, {}, "busy")] * 3)
    assert len(seen(lambda request: next(answers, None) or steady(request))[1]) == 4
    message, requests = failure(lambda request: (status, {}, "busy"))
    assert (f"answered {status}" in message, len(requests)) == (True, 4)


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ((400, {}, json.dumps({"status": "error", "error": "parse error at 3"})), "400: parse error at 3"),
        ((401, {}, "Unauthorized"), "set SIZER_PROMETHEUS_TOKEN"),
        ((404, {}, "not found"), "any prefix"),
        ((307, {"Location": "/elsewhere"}, ""), "never follows"),
        ((200, {}, "<html>Sign in</html>"), "isn't a range of numbers"),
        ((200, {}, '{"data": {"result": [{"values": [[1, "x"]]}]}}'), "other than times and numbers"),
        ((200, {}, '{"data": {"result": [{"values": [1, 2, 3]}]}}'), "other than times and numbers"),
        ((401, {}, "no org id\n"), "401: no org id. The query"),
        ((429, {"Retry-After": "3600"}, ""), "asks for a wait of 3,600 s"),
    ],
)
def test_a_faulty_answer(answer, text):
    message, requests = failure(lambda request: answer)
    assert text in message
    assert ("The query: sum(rate(x[5m]))" in message, len(requests)) == (True, 1)


def test_a_reply_that_is_too_big_or_too_slow(monkeypatch):
    def dripping():
        for _ in range(100):
            time.sleep(0.05)
            yield " "

    monkeypatch.setattr(limits, "REPLY_BYTES", 2**20)
    assert "over the limit of 1 MiB" in failure(lambda request: (200, {}, [" " * 2**16] * 17))[0]
    monkeypatch.setattr(limits, "REPLY_SECONDS", 0.2)
    assert "timed out" in failure(lambda request: (200, {}, dripping()))[0]
    assert "timed out" in failure(lambda request: time.sleep(1))[0]


@pytest.mark.parametrize("setting", ["TOKEN", "TOKEN_FILE", "URL"])
def test_credentials_are_sent_and_never_shown_or_saved(setting, monkeypatch):
    def echoing(request):
        return f"{request['headers']['Authorization']} {SECRET}"

    basic = base64.b64encode(f"me:{SECRET}".encode()).decode()
    monkeypatch.setenv("SIZER_PROMETHEUS_TENANT", "team-a")
    with mock(lambda request: matrix(request, lambda time: 30, warnings=[echoing(request)])) as (url, requests):
        monkeypatch.setenv("SIZER_PROMETHEUS_URL", f"{url}/prometheus/")
        given = {
            "TOKEN": SECRET,
            "TOKEN_FILE": write("token", f"{SECRET}\n"),
            "URL": f"{url}/prometheus".replace("//", f"//me:{SECRET}@"),
        }
        monkeypatch.setenv(f"SIZER_PROMETHEUS_{setting}", given[setting])
        shown = run("observe", observing(block=OWN), "--window", "1d").output + Path("w.observed.yaml").read_text()
    [request] = without_probes(requests)
    assert request["headers"]["Authorization"] == (f"Basic {basic}" if setting == "URL" else f"Bearer {SECRET}")
    assert (request["headers"]["X-Scope-OrgID"], request["path"]) == ("team-a", "/prometheus/api/v1/query_range")
    user = f"me:{SECRET}@" if setting == "URL" else ""
    shown += failure(lambda request: (400, {}, json.dumps({"error": echoing(request)})), user=user)[0]
    assert (shown.count("***"), SECRET in shown, basic in shown) == (6, False, False)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("URL", f"http://me:{SECRET}/x@127.0.0.1:1"),
        ("URL", f"http://127.0.0.1:1/{SECRET}@127.0.0.1:1"),
        ("URL", f"me:{SECRET}@127.0.0.1:1"),
        ("TOKEN", f"{SECRET}\nX-Other: 1"),
        ("TOKEN_FILE", SECRET),
    ],
)
def test_a_faulty_setting_isnt_quoted(name, value, monkeypatch):
    with mock(steady) as (url, requests):
        monkeypatch.setenv("SIZER_PROMETHEUS_URL", url)
        monkeypatch.setenv(f"SIZER_PROMETHEUS_{name}", value)
        message = run("observe", observing(block=OWN), exits=2).stderr
    assert (message.startswith(f"SIZER_PROMETHEUS_{name}:"), SECRET in message, requests) == (True, False, [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "no server is named"),
        (["--step", "0s"], "--step"),
        (["--window", "50y"], "limit"),
        (["--until", "today"], "no time"),
    ],
)
def test_faulty_options(options, message):
    assert message in run("observe", observing(block=OWN), *options, exits=2).stderr


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl isn't installed")
def test_a_private_ca(monkeypatch):
    request = "req -x509 -nodes -days 1 -newkey rsa:2048 -subj /CN=mock -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *request.split(), "-keyout", "key.pem", "-out", "ca.pem"], check=True, capture_output=True
    )
    with mock(steady, ("ca.pem", "key.pem")) as (url, _):
        arguments = ("observe", observing(block=OWN), "--prometheus", url, "--window", "1d")
        assert "set SIZER_PROMETHEUS_CA" in run(*arguments, exits=2).stderr
        monkeypatch.setenv("SIZER_PROMETHEUS_CA", "ca.pem")
        assert "30/s" in run(*arguments).stdout


def test_events_that_arent_counted_at_all_are_unknown_and_not_zero():
    service, _ = seen(
        lambda request: steady(request) if "password" in request["query"] else matrix(request), block="labels: {job: a}"
    )
    assert (codes(service.warnings), "refreshes is unknown" in said(service.warnings)) == (
        ["partial-history"] * 2,
        True,
    )


def test_a_tcp_frontend_has_no_requests():
    service, _ = seen(
        lambda request: matrix(request) if "http_req" in request["query"] else steady(request),
        "haproxy",
        "labels: {a: b}",
    )
    assert (service.seen.peaks["requests"].value, service.warnings) == ("0/s", [])


def test_an_input_that_loses_its_series_warns_until_it_is_given():
    def without_refreshes(request):
        return matrix(request) if "refresh_token" in request["query"] else steady(request)

    assert seen(steady, block="labels: {job: a}")[0].warnings == []
    for _ in range(2):
        assert "refreshes had load" in said(seen(without_refreshes, block="labels: {job: a}")[0].warnings)
    with mock(without_refreshes) as (url, _):
        file = observing("keycloak", "refreshes: 0", block="labels: {job: a}")
        assert sizer.observe(file, prometheus=url, window="2d").services["app"].warnings == []


@pytest.mark.parametrize(
    ("status", "error"), [(422, "query processing would load too many samples"), (400, "range exceeds 32 days")]
)
def test_a_range_that_is_too_much_is_halved(status, error):
    def answer(request):
        if int(request["end"]) - int(request["start"]) > DAY / 2:
            return status, {}, json.dumps({"status": "error", "error": error})
        return matrix(request, lambda time: 30 + (time == END - DAY))

    service, requests = seen(answer)
    assert (service.seen.peaks["logins"].value, codes(service.notes), len(requests)) == ("31/s", ["queries"], 7)


def test_a_dropped_connection_is_tried_again():
    dropped = (200, {"Content-Length": "999"}, "{")
    answers = iter([dropped])
    assert len(seen(lambda request: next(answers, None) or steady(request))[1]) == 2
    message, requests = failure(lambda request: dropped)
    assert ("keeps dropping" in message, len(requests)) == (True, 4)


def test_it_waits_as_long_as_it_is_asked(monkeypatch):
    pauses, answers = [], iter([(429, {"Retry-After": "25"}, "")])
    monkeypatch.setattr(client.time, "sleep", pauses.append)
    seen(lambda request: next(answers, None) or steady(request))
    assert pauses == [25]


def test_it_falls_back_to_get():
    service, requests = seen(lambda request: steady(request) if request["method"] == "GET" else (405, {}, ""))
    assert (service.seen.peaks["logins"].value, [one["method"] for one in requests]) == ("30/s", ["POST", "GET"])


def test_a_label_with_a_dot_is_quoted():
    _, requests = seen(steady, "haproxy", block="labels: {service.name: edge}")
    assert '{"service.name"="edge"}' in requests[0]["query"]


def too_long(status, error):
    def answer(request):
        if int(request["end"]) - int(request["start"]) > 86_400 // 2:
            return status, {}, json.dumps({"status": "error", "error": error})
        return matrix(request, lambda time: 2)

    return answer


@pytest.mark.parametrize(
    ("status", "error"),
    [(503, "query timed out in expression evaluation"), (422, "x" * 500 + " cannot select more than")],
)
def test_a_query_that_is_too_much_is_halved_and_never_repeated(status, error):
    with mock(too_long(status, error)) as (url, requests):
        seen = sizer.observe(observing("generic", block="queries: {cpu: up}"), prometheus=url, window="2d")
    ranges = [(request["start"], request["end"]) for request in requests]
    assert (seen.services["app"].seen.peaks["cpu"].value, len(ranges), len(set(ranges))) == ("2 vCPU", 7, 7)


def test_a_server_that_always_times_out_is_given_up_on():
    with mock(lambda request: (503, {}, "query timed out")) as (url, requests):
        message = refusal(sizer.observe, observing("generic", block="queries: {cpu: up}"), prometheus=url)
    assert ("timed out" in message, len(requests)) == (True, 5)


def test_a_cluster_label_reaches_a_vendors_cadvisor_queries():
    block = "kubernetes: shop/Deployment/login, labels: {job: login, cluster: east}"
    with mock(matrix) as (url, requests):
        refusal(sizer.observe, observing("keycloak", block=block), prometheus=url, window="2d")
    assert {('cluster="east"' in one["query"], "job=" in one["query"]) for one in requests} == {(True, False)}
