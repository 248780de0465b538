"""Coverage-guided fuzzing of what reads other people's bytes. Needs `pip install atheris`.

Each target may refuse its input in the one way that it documents. Any other exception stops the run.
"""

import argparse
import asyncio
import importlib
import json
import os
import pkgutil
import random
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris
import yaml

with atheris.instrument_imports(include=["scrimmage"]):
    import scrimmage

    for module in pkgutil.walk_packages(scrimmage.__path__, "scrimmage."):
        if module.name.split(".")[1] in (
            "models",
            "exchange",
            "wire",
            "sources",
            "traces",
            "scenario",
            "spec",
            "checks",
        ):
            importlib.import_module(module.name)

from scrimmage.errors import UsageError
from scrimmage.history import History, Log, RunFolder
from scrimmage.metrics import measure
from scrimmage.models.gateway import Gateway
from scrimmage.models.script.source import Scripted
from scrimmage.scenario.load import load
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.script import Script
from scrimmage.scenario.sources import EventSource
from scrimmage.sources.files import FileSource
from scrimmage.spec import read
from scrimmage.traces.importing import read_operations, write_history
from scrimmage.web import Request
from scrimmage.wire.protocols import understand
from scrimmage.wire.routes import route_of

CLAUDE = "/bedrock/model/us.anthropic.claude-sonnet-4-5-20250929-v1:0"
PATHS = [
    "/v1/chat/completions",
    "/v1/responses",
    "/v1/messages",
    "/v1beta/models/gemini-3-pro-preview:streamGenerateContent",
    "/vertex/v1/projects/p/locations/l/publishers/google/models/gemini-2.5-pro:generateContent",
    "/azure/openai/deployments/gpt-5/chat/completions",
    "/openrouter/api/v1/chat/completions",
    f"{CLAUDE}/converse",
    f"{CLAUDE}/converse-stream",
    f"{CLAUDE}/invoke-with-response-stream",
    "/ollama/api/chat",
    "/ollama/api/generate",
]
OTHER_PATHS = [
    "/v1/embeddings",
    "/v1/messages/count_tokens",
    "/v1beta/models/m:batchEmbedContents",
    "/vertex/v1/publishers/google/models/text-embedding-005:predict",
    "/bedrock/model/amazon.titan-embed-text-v2:0/invoke",
    "/bedrock/model/cohere.embed-v4:0/invoke",
    "/ollama/api/embed",
    "/ollama/api/show",
]
HOSTED = [{"call": name, "args": {"query": "q"}} for name in ("web_search", "web_fetch", "code_execution", "shell")]
ENTRIES = [
    {"when": {"regex": "(?P<x>a.)"}, "steps": [{"call": "f"}, "${x}"]},
    {"steps": [{"calls": HOSTED, "thinking": "hm"}, {"say": "ok", "stop": "length"}]},
    "ok",
]
SCRIPT = read(dict[str, Script], {"*": ENTRIES})
ODD = [None, True, -1, 2**64, 1e308, "", "\ud800", "\0", "*", [], {}, [[]], [None], {"": None}]
CORPUS = Path(os.environ.get("SCRIMMAGE_CORPUS", "/nonexistent"))
loop = asyncio.new_event_loop()


def wire(data, folder, log):
    gateway = Gateway(log, Scripted(SCRIPT, folder))
    for path in PATHS + OTHER_PATHS:
        loop.run_until_complete(gateway.handle(Request("POST", path, "", {}, data, None, asyncio.Event())))
    for path in PATHS:
        understand(route_of(path).protocol, 200, data)


def events(data, folder, log):
    source = FileSource(EventSource(file="in", time="at", fields={"task": "job.id"}), "in", folder, log.warn)
    (folder / "in").write_bytes(data)
    log.add("run.started", {"format": 1})
    for batch in source.read(final=True):
        for _, report in batch:
            report.add_to(log, "file")
    source.close()
    measure(History.load(folder), passed=True)


def traces(data, folder, log):
    (folder / "in").write_bytes(data)
    with suppress(UsageError):
        write_history(log, read_operations([folder / "in"]), Scenario())


def scenario(data, folder, log):
    (folder / "in.yaml").write_bytes(data)
    with suppress(UsageError):
        load([folder / "in.yaml"])


def seeds(target):
    if target is wire:
        yield {"model": "m", "messages": [{"role": "user", "content": "ab"}]}
        yield from _other_requests()
        for file in sorted(CORPUS.glob("provider-traffic/*/*.yaml")):
            for exchange in yaml.safe_load(file.read_text())["interactions"]:
                yield from (exchange[side].get("parsed_body") for side in ("request", "response"))
    elif target is events:
        fields = {"agent": "a", "job": {"id": "t"}, "needs": ["u"], "to": "b", "score": 1, "usage": {"input_tokens": 1}}
        types = ["task.created", "review.rejected", "state.changed", "model.replied", "tool.called", "message.sent"]
        yield from ({"type": type, "at": "2026-01-01T00:00:00Z", **fields} for type in types)
    elif target is traces:
        yield from (json.loads(file.read_bytes()) for file in sorted(CORPUS.glob("traces/*/*.json")))
    else:
        files = [*sorted(Path(__file__).parents[1].glob("examples/**/*.yaml")), *CORPUS.glob("tri-agent/cases/*")]
        yield from (document for file in files for document in yaml.safe_load_all(file.read_text()))


def _other_requests():
    """Of the protocols that the corpus lacks."""
    use = {"toolUseId": "1", "name": "f", "input": {}}
    thought = {"reasoningText": {"text": "hm", "signature": "s"}}
    yield {
        "system": [{"text": "Be brief."}],
        "messages": [
            {"role": "user", "content": [{"text": "hi"}]},
            {"role": "assistant", "content": [{"reasoningContent": thought}, {"toolUse": use}]},
            {"role": "user", "content": [{"toolResult": {"toolUseId": "1", "content": [{"json": {}}]}}]},
        ],
        "toolConfig": {
            "tools": [{"toolSpec": {"name": "f", "inputSchema": {"json": {}}}}, {"systemTool": {"name": "web_search"}}],
            "toolChoice": {"any": {}},
        },
        "inferenceConfig": {"maxTokens": 9},
    }
    yield {"model": "m", "prompt": "hi", "think": True, "format": "json", "options": {"num_predict": 9}}
    yield {"model": "m", "input": ["a"], "inputText": "a", "texts": ["a"], "instances": [{"content": "a"}]}


def mutate(data, limit, seed):
    """Mostly swaps one value of a JSON document, since flipped bytes seldom get past the parser."""
    chance = random.Random(seed)
    with suppress(ValueError, RecursionError):
        if chance.random() < 0.8:
            document = [json.loads(data)]
            places = list(_places(document))
            holder, key = chance.choice(places)
            other, other_key = chance.choice(places)
            holder[key] = json.loads(json.dumps(chance.choice([chance.choice(ODD), other[other_key]])))
            if isinstance(holder, dict) and chance.random() < 0.15:
                del holder[key]
            return json.dumps(document[0]).encode()[:limit]
    return atheris.Mutate(data, limit)


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


def main():
    targets = {target.__name__: target for target in (wire, events, traces, scenario)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=targets)
    parser.add_argument("--seconds", type=int, default=300)
    options = parser.parse_args()
    target, corpus = targets[options.target], Path(__file__).parents[1] / ".tools/fuzz" / options.target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(target)):
        (corpus / f"seed-{number}").write_text(json.dumps(seed, default=str))

    def attempt(data):
        with tempfile.TemporaryDirectory() as folder:
            log = Log(RunFolder(folder))
            try:
                target(data, Path(folder), log)
            finally:
                log.close()

    flags = [f"-max_total_time={options.seconds}", "-max_len=100000", f"-artifact_prefix={corpus}-", str(corpus)]
    atheris.Setup([sys.argv[0], *flags], attempt, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
