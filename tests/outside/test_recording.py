"""Calls are recorded through a user's own proxy, and played with no network. No key is ever stored."""

import json
import random
import shutil
from hashlib import sha256

import pytest

from tests.support.outside import SUPPORT, broken, calling, got, run_cases, stored_bytes, texts
from tests.support.world import World

DOWNLOAD = random.Random(1).randbytes(3 * 2**20)
KEYS = {
    "header": "sk-header-0123456789",
    "cookie": "cookie-0123456789abcdef",
    "query": "query-0123456789",
    "body": "body-0123456789",
    "form": "form-0123456789",
    "path": "path-0123456789",
    "issued": "issued-0123456789",
    "set": "set-0123456789abcdef",
}
QUIET = {"run": ["sh", "-c", 'python -S "$SCENARIO_DIR/caller.py" >/dev/null']}


def answer(call):
    if call.path == "/vocabulary":
        return DOWNLOAD
    if call.path == "/moved":
        return 302, [("location", "https://cdn.test/vocabulary?signature=abcdefgh12345")], ""
    if call.path == "/login":
        return 200, [("set-cookie", f"sid={KEYS['set']}; Path=/")], {"access_token": KEYS["issued"], "key": "PROJ-1"}
    if call.path == "/chat/completions":
        return {"choices": [{"message": {"role": "assistant", "content": "really"}}], "usage": {"prompt_tokens": 1}}
    if call.host == "echo.test":
        return f"{call.path} {call.query} {call.headers} {call.body}"
    answer.count = getattr(answer, "count", 0) + 1
    return f"{call.query.get('s')} #{answer.count}"


def quotes(*queries, **keys):
    outside = {"quotes.test": {"from": "record", "ignore": "nonce"}, "cdn.test": "record"}
    return calling(*[f"https://quotes.test/{query}" for query in queries], outside=outside, **keys)


def with_keys(keys, *more):
    sent = {"headers": {"X-Api-Key": keys["header"], "Cookie": f"theme=dark; sid={keys['cookie']}"}}
    return calling(
        {"url": f"https://echo.test/?apikey={keys['query']}", "json_body": {"auth": {"password": keys["body"]}}} | sent,
        {"url": "https://echo.test/bot$BOT_TOKEN/send", "body": f"client_secret={keys['form']}&text=hi"},
        "https://echo.test/login",
        *more,
        outside={"echo.test": "record"},
        pass_env="BOT_TOKEN",
    )


def keeping_calls_out_of_the_scenario(case):
    """The stored scenario has its `env`, which is not what is looked at here."""
    return case | QUIET | {"env": {}, "pass_env": ["BOT_TOKEN", "CALLS"]}, case["env"]["CALLS"]


CASSETTE = {"models": {"cassette": "cassettes/quotes.json"}}
RECORDED = ["?s=A", "?s=B&nonce=x1", "?s=A", "?s=C&since=2026-01-02", "moved"]


@pytest.fixture(scope="module")
def recorded(shared):
    shutil.copy(SUPPORT / "caller.py", shared.path)
    secret, calls = keeping_calls_out_of_the_scenario(with_keys(KEYS, "https://echo.test/extra"))
    cases = {"quotes": quotes(*RECORDED, **CASSETTE), "keys": secret}
    with World(shared.tmp, answer) as world:
        outcome = run_cases(
            shared, cases, "--record-outside", env=world.env | {"BOT_TOKEN": KEYS["path"], "CALLS": calls}
        )
    assert outcome.code == 0, outcome
    outcome.world = world
    return outcome


@pytest.fixture(scope="module")
def played(shared, recorded):
    cases = {
        "same": quotes("?nonce=y2&s=B", "?s=A", "?s=A", "?s=A", "?s=C&since=2027-03-04", "moved", **CASSETTE),
        "other": quotes("?s=Z", **CASSETTE),
        "keys": with_keys(dict.fromkeys(KEYS, "dummy")),
        "no cassette": quotes("?s=A"),
    }
    with World(shared.tmp, answer) as world:
        outcome = run_cases(shared, cases, env=world.env | {"BOT_TOKEN": "another-0123456789"})
    assert world.calls == []
    return outcome


def test_each_call_gets_its_own_recording_and_a_repeated_one_the_next(recorded, played):
    first_a, b, second_a, c, _ = texts(recorded, "quotes")
    assert first_a != second_a
    assert texts(played, "same")[:5] == [b, first_a, second_a, second_a, c]
    assert broken(played, "same") == []
    [warning] = played.tests["same"]["warnings"]
    assert "2027-03-04" in warning and "got the recorded answer to" in warning


def test_a_call_that_was_not_recorded_fails_and_names_the_nearest(played):
    [failure] = broken(played, "other")
    assert failure.startswith("cassette: GET quotes.test/?s=Z: the cassette has no such call (the nearest is GET https")
    assert "there is no cassette at" in broken(played, "no cassette")[0]


def test_a_download_is_played_whole_from_a_file_beside_a_small_cassette(shared, played):
    assert got(played, "same")[-1]["sha"] == sha256(DOWNLOAD).hexdigest()
    assert (shared.path / "cassettes/quotes.json").stat().st_size < 4000
    assert [file.read_bytes() for file in (shared.path / "cassettes/files").iterdir()] == [DOWNLOAD]
    assert len(stored_bytes(played.dir("same"))) < 100_000


def test_keys_reach_the_host_and_no_file(shared, recorded):
    sent = str([call for call in recorded.world.calls if call.host == "echo.test"])
    assert [name for name, key in KEYS.items() if key not in sent] == ["issued", "set"]
    stored = stored_bytes(shared.path / "cassettes", recorded.dir("keys")).decode(errors="replace")
    assert [name for name, key in KEYS.items() if key in stored] == []
    assert "abcdefgh12345" not in stored
    assert "PROJ-1" in stored and "text=hi" in stored
    assert recorded.tests["keys"]["warnings"] == []


def test_a_recording_answers_a_call_with_other_keys(played):
    assert broken(played, "keys") == []
    assert json.loads(texts(played, "keys")[2]) == {"access_token": "[redacted]", "key": "PROJ-1"}


def test_a_recording_that_nothing_asked_for_is_a_warning(played):
    assert played.tests["keys"]["warnings"] == [
        "the team never made 1 of the cassette's calls, such as GET https://echo.test/extra"
    ]


def test_a_run_that_recorded_replays_from_its_own_copy(shared, recorded):
    outcome = shared.scrimmage("replay", recorded.dir("quotes"), network=False)
    assert outcome.code == 0 and "diverged" not in outcome.stdout, outcome


def test_a_recording_that_goes_wrong_leaves_the_cassette_as_it_was(shared, recorded):
    cassette = shared.path / "cassettes/quotes.json"
    before = cassette.read_bytes()
    partial = calling("https://quotes.test/?s=A", "https://other.test/", outside={"quotes.test": "record"}, **CASSETTE)
    with World(shared.tmp, answer) as world:
        cases = {"no call": quotes(**CASSETTE), "partial": partial}
        outcome = run_cases(shared, cases, "--record-outside", env=world.env)
    assert cassette.read_bytes() == before
    assert "since a call was not answered" in outcome.tests["partial"]["warnings"][0]
    assert b"quotes.test" in (outcome.dir("partial") / "cassette.json").read_bytes()


def test_tests_that_share_a_cassette_keep_each_others_calls_and_get_their_own(project):
    cases = {"one": quotes("?s=A", "?s=B", **CASSETTE), "two": quotes("?s=A", "?s=C", **CASSETTE)}
    with World(project.tmp, answer) as world:
        real = run_cases(project, cases, "--record-outside", "-j", "2", env=world.env)
        anew = run_cases(project, cases, "--record-outside", "--id", "t-two", env=world.env)
    played = run_cases(project, cases | {"third": quotes("?s=B", "?s=C", **CASSETTE)}, network=False)
    assert played.code == 0, played
    assert texts(played, "one") == texts(real, "one")
    assert texts(played, "two") == texts(anew, "two") != texts(real, "two")
    assert texts(played, "third") == [texts(real, "one")[1], texts(anew, "two")[1]]
    assert "never made" not in played.stdout


def test_each_range_of_a_file_gets_its_own_bytes(project):
    def ranges(*starts):
        calls = [{"url": "https://cdn.test/file", "headers": {"Range": f"bytes={start}-"}} for start in starts]
        return {"a": calling(*calls, outside={"cdn.test": "record"})}

    with World(project.tmp, lambda call: call.headers["range"]) as world:
        run_cases(project, ranges(0, 5), "--record-outside", env=world.env)
    assert texts(run_cases(project, ranges(5, 0), network=False), "a") == ["bytes=5-", "bytes=0-"]


def test_a_token_that_was_issued_may_come_back_in_a_path(project):
    def job(token):
        return {"a": calling("https://jobs.test/", f"https://jobs.test/{token}", outside={"jobs.test": "record"})}

    with World(project.tmp, lambda call: {"token": KEYS["issued"]} if call.path == "/" else "done") as world:
        run_cases(project, job(KEYS["issued"]), "--record-outside", env=world.env)
    assert texts(run_cases(project, job("%5Bredacted%5D"), network=False), "a") == ['{"token":"[redacted]"}', "done"]


def test_an_answer_that_breaks_off_is_not_passed_over_in_silence(project):
    case = calling("https://broken.test/", outside={"broken.test": "record"})
    with World(project.tmp, lambda call: (200, [("transfer-encoding", "chunked")], "no chunk\r\n")) as world:
        outcome = run_cases(project, {"a": case}, "--record-outside", env=world.env)
    assert not (project.path / "cassettes").exists()
    assert "since a call was not answered" in outcome.stdout


def test_a_host_whose_certificate_is_not_trusted_is_not_asked(project):
    with World(project.tmp, answer) as world:
        del world.env["SSL_CERT_FILE"]
        outcome = run_cases(project, {"a": quotes("?s=A")}, "--record-outside", env=world.env)
    assert world.calls == []
    assert "CERTIFICATE_VERIFY_FAILED" in broken(outcome, "a")[0]


def test_models_and_calls_share_a_cassette_and_a_built_in_address_gets_only_the_teams_own_key(project):
    body = {"model": "llama-3", "messages": [{"role": "user", "content": "hi"}]}
    chat = {"url": "https://llm.test/chat/completions", "json_body": body, "headers": {"Authorization": "Bearer own"}}
    cases = {"a": calling(chat, "https://quotes.test/?s=A", outside={"quotes.test": "record"})}
    with World(project.tmp, answer) as world:
        real = run_cases(project, cases, "--models", "record", env=world.env | {"OPENAI_API_KEY": "sk-real-0123456789"})
    assert real.code == 0, real
    assert (world.calls[0].host, world.calls[0].headers["authorization"]) == ("llm.test", "Bearer own")
    again = run_cases(project, cases, "--models", "replay", "--strict", network=False)
    assert again.code == 0, again
    assert texts(again, "a") == texts(real, "a")
