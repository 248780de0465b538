"""A program that is a server becomes a service, and steps call it."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from scrimmage.history import EventPattern, History
from scrimmage.history.payloads.models import ModelReplied
from scrimmage.history.payloads.stack import StepFinished, StepStarted
from scrimmage.history.views import model_calls
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.services import Ready, Service
from scrimmage.scenario.steps import Http, Step, Wait
from scrimmage.search.draft.input import GREETING
from scrimmage.search.trial import Trial
from scrimmage.text.json_text import data_in
from scrimmage.text.words import slug
from scrimmage.wire.schemas import example

PAUSE = Step(sleep=3)
"""For a server that answers at once, and then does the work."""

_ANY_STATUS = list(range(200, 600))
_CHATTY = re.compile(r"chat|run|ask|invoke|message|query|task|agent|research|generate|complet|kickoff", re.IGNORECASE)
_USUAL_PATHS = ("/chat", "/run", "/ask", "/invoke", "/query", "/api/chat", "/")
_USUAL_FIELDS = ("message", "input", "query", "prompt", "question", "task", "text")
_PARAMETER = re.compile(r"\{(\w+)[^}]*\}")
_MOST_TRIED = 8


class Request(NamedTuple):
    method: str
    path: str
    body: str = ""


class Call(NamedTuple):
    """One way to set the server to work."""

    name: str
    steps: list[Step]


def as_a_service(scenario: Scenario, port: int) -> Scenario:
    assert scenario.run
    server = Service(scenario.run, Ready(port=port, within=max(scenario.timeout / 2, Ready().within)))
    return replace(scenario, run=None, warm=None, services={"server": server})


def steps_for(requests: Sequence[Request], port: int) -> list[Step]:
    def step(request: Request) -> Step:
        data = data_in(request.body)
        keys: dict[str, Any] = {"json": data} if isinstance(data, dict | list) else {"body": request.body or None}
        keys[request.method.lower()] = _url(port, request.path)
        return Step(http=Http(**keys))

    return list(map(step, requests))


def calls_that_work(port: int, run: Callable[[list[Step]], Trial]) -> list[Call]:
    """Those that make it ask a model. They are tried in one run, after the server has said what it offers."""
    about = _replies(
        run([_lenient(Step(http=Http(_url(port, path)))) for path in ("/openapi.json", "/list-apps")]).history
    )
    offered, apps = [*map(data_in, about), None, None][:2]
    calls = list(_adk_calls(apps, port)) or list(_documented_calls(offered, port)) or list(_usual_calls(port))
    calls = calls[:_MOST_TRIED]
    history = run([*(_lenient(step) for call in calls for step in call.steps), Step(sleep=1)]).history
    if works_in_the_background(history):  # Then one run does not tell which call began the work.
        return [call for call in calls if model_calls(run([*map(_lenient, call.steps), Step(sleep=1)]).history)]
    requests = iter(_requests(history))
    spans = [list(islice(requests, len(call.steps))) for call in calls]
    asked = [call.event.seq for call in model_calls(history)]
    return [call for call, own in zip(calls, spans, strict=True) if any(seq in span for span in own for seq in asked)]


def works_in_the_background(history: History) -> bool:
    """Whether a model call went on while the server had no request open."""
    spans = _requests(history)
    calls = model_calls(history)
    return not all(
        any(call.event.seq in span and call.answer and call.answer.seq in span for span in spans) for call in calls
    )


def with_a_wait(steps: list[Step], history: History) -> list[Step]:
    """A test waits for the replies that the run had, and not for a time."""
    if steps[-1:] != [PAUSE]:
        return steps
    replies = len(history.of(ModelReplied.TYPE))
    return [*steps[:-1], Step(wait=Wait(EventPattern(ModelReplied.TYPE), count=max(replies, 1)))]


def last_reply(history: History) -> str:
    return "".join(_replies(history)[-1:])


def _replies(history: History) -> list[str]:
    return [history.content(step.reply_content) or step.reply for step in StepFinished.all(history)]


def _requests(history: History) -> list[range]:
    """The events during each HTTP step."""
    starts = [event.seq for event, step in StepStarted.each(history) if step.do == "http"]
    ends = [event.seq for event, step in StepFinished.each(history) if step.do == "http"]
    return list(map(range, starts, ends))


def _adk_calls(apps: Any, port: int) -> Iterator[Call]:
    for app in apps if isinstance(apps, list) else ():
        session = Http(post=_url(port, f"/apps/{app}/users/user/sessions/one"), json={})
        message = {"role": "user", "parts": [{"text": GREETING}]}
        body = {"app_name": app, "user_id": "user", "session_id": "one", "new_message": message}
        yield Call(slug(str(app)), [Step(http=session), Step(http=Http(post=_url(port, "/run"), json=body))])


def _documented_calls(document: Any, port: int) -> Iterator[Call]:
    """From OpenAPI. A path with an id in it comes after the call that makes one."""
    paths = document.get("paths") if isinstance(document, dict) else None
    posts = {path: item["post"] for path, item in (paths or {}).items() if isinstance(item, dict) and "post" in item}

    def step(path: str, filled: str) -> Step:
        operation = posts[path]
        parts = {"components": document.get("components", {})}
        schema = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema")
        wanted = [one for one in operation.get("parameters", ()) if one.get("in") == "query" and one.get("required")]
        query = {one["name"]: str(example(one.get("schema", {}) | parts)) for one in wanted}
        return Step(http=Http(post=_url(port, filled), query=query, json=example(schema | parts) if schema else UNSET))

    for path in sorted(posts, key=lambda path: (not _CHATTY.search(path), "stream" in path, len(path))):
        found = _PARAMETER.search(path)
        parent = path[: found.start()].rstrip("/") if found else ""
        if found and parent in posts:
            making = replace(step(parent, parent), as_={"ID": f"$['{found[1]}','id']"})
            yield Call(slug(_PARAMETER.sub("", path)), [making, step(path, _PARAMETER.sub("${ID}", path))])
        else:
            yield Call(slug(_PARAMETER.sub("", path)) or "root", [step(path, _PARAMETER.sub("1", path))])


def _usual_calls(port: int) -> Iterator[Call]:
    body = dict.fromkeys(_USUAL_FIELDS, GREETING)
    return (Call(slug(path) or "root", [Step(http=Http(post=_url(port, path), json=body))]) for path in _USUAL_PATHS)


def _lenient(step: Step) -> Step:
    return replace(step, http=step.http and replace(step.http, status=_ANY_STATUS))


def _url(port: int, path: str) -> str:
    return f"http://localhost:{port}{path}"
