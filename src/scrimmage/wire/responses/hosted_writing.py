"""Writes the calls that the provider ran itself, and the citations that they leave on the text."""

from typing import Any

from scrimmage.wire.item_ids import Ids
from scrimmage.wire.model import HostedCall, Prompt, Reply
from scrimmage.wire.reading import as_list
from scrimmage.wire.responses.calls import builtin_fields
from scrimmage.wire.writing import json_text

Json = dict[str, Any]

_PREFIXES = {
    "web_search_call": "ws",
    "file_search_call": "fs",
    "code_interpreter_call": "ci",
    "image_generation_call": "ig",
    "mcp_call": "mcp",
    "shell_call": "sh",
    "shell_call_output": "sho",
    "tool_search_call": "tsc",
    "tool_search_output": "tso",
}
_CONTAINER = "cntr_1"
_ONE_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg=="


def write_hosted(reply: Reply, prompt: Prompt, ids: Ids) -> list[Json]:
    return [
        {"id": ids.of_hosted(_PREFIXES[item["type"]], place), "status": "completed", **item}
        for place, call in enumerate(reply.hosted)
        for item in _items(call, prompt, ids.of_hosted("call", place))
    ]


def write_citations(reply: Reply) -> list[Json]:
    """Each page is cited for the whole text."""
    end = len(reply.text)
    citations: list[Json] = []
    for call in reply.hosted:
        for page in call.pages:
            if call.name == "file_search":
                citations.append({"type": "file_citation", "file_id": page.url, "filename": page.title, "index": end})
            else:
                whole_text = {"start_index": 0, "end_index": end}
                citations.append({"type": "url_citation", "url": page.url, "title": page.title, **whole_text})
    return citations


def _items(call: HostedCall, prompt: Prompt, call_id: str) -> list[Json]:
    """Like the real API, they hold what a tool found only if the request's `include` asks."""
    settings = prompt.sent.settings
    include = as_list(settings.include) if settings else []
    args = call.args if isinstance(call.args, dict) else {}
    if "__" in call.name:
        return [_mcp(call)]
    if call.name.startswith("web_search"):
        return [_web_search(call, args, include)]
    if call.name == "file_search":
        return [_file_search(call, args, include)]
    if call.name == "code_interpreter":
        return [_code(call, args, include)]
    if call.name == "image_generation":
        image = call.output or _ONE_PIXEL
        return [{"type": "image_generation_call", "result": image, "revised_prompt": str(args.get("prompt", ""))}]
    if call.name == "shell":
        return _shell(call, call_id)
    if call.name == "tool_search":
        by_server = {"execution": "server", "call_id": None}
        found: Json = {"type": "tool_search_output", "tools": [], **by_server}
        return [{"type": "tool_search_call", "arguments": args, **by_server}, found]
    return [_mcp(call)]  # No other item has room for any name and any arguments.


def _queries(args: Json) -> list[str]:
    return [str(query) for query in as_list(args.get("queries") or args.get("query", ""))]


def _web_search(call: HostedCall, args: Json, include: list[Any]) -> Json:
    if "pattern" in args and "url" in args:
        return {"type": "web_search_call", "action": {"type": "find_in_page", **args}}
    if "url" in args:
        return {"type": "web_search_call", "action": {"type": "open_page", **args}}
    queries = _queries(args)
    action: Json = {"type": "search", "query": queries[0], "queries": queries}
    item: Json = {"type": "web_search_call", "action": action}
    if "web_search_call.action.sources" in include:
        action["sources"] = [{"type": "url", "url": page.url} for page in call.pages]
    if "web_search_call.results" in include:
        item["results"] = [
            {"type": "text_result", "url": page.url, "title": page.title, "snippet": call.output} for page in call.pages
        ]
    return item


def _file_search(call: HostedCall, args: Json, include: list[Any]) -> Json:
    results = None
    if "file_search_call.results" in include:
        results = [
            {"file_id": page.url, "filename": page.title, "text": call.output, "score": 1.0, "attributes": {}}
            for page in call.pages
        ]
    return {"type": "file_search_call", "queries": _queries(args), "results": results}


def _code(call: HostedCall, args: Json, include: list[Any]) -> Json:
    outputs = None
    if "code_interpreter_call.outputs" in include:
        outputs = [{"type": "logs", "logs": call.output}] if call.output else []
    code = str(args.get("code", ""))
    return {"type": "code_interpreter_call", "code": code, "container_id": _CONTAINER, "outputs": outputs}


def _mcp(call: HostedCall) -> Json:
    server, _, name = call.name.rpartition("__")
    return {
        "type": "mcp_call",
        "server_label": server,
        "name": name,
        "arguments": json_text(call.args),
        "output": call.output,
        "error": None,
    }


def _shell(call: HostedCall, call_id: str) -> list[Json]:
    environment = {"type": "container_reference", "container_id": _CONTAINER}
    printed = {"stdout": call.output, "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}
    return [
        {**builtin_fields("shell", call.args), "call_id": call_id, "environment": environment},
        {"type": "shell_call_output", "call_id": call_id, "output": [printed], "max_output_length": None},
    ]
