"""Reads, from a provider's response, the calls that it ran itself."""

from typing import Any

from msgspec.structs import replace

from scrimmage.wire.model import HostedCall, Page
from scrimmage.wire.reading import arguments, string, text_of
from scrimmage.wire.responses.calls import read_call, read_result
from scrimmage.wire.responses.tools import is_in_a_container, qualified, read_tools
from scrimmage.wire.writing import json_text


def read_hosted(items: list[Any], tools: Any) -> list[HostedCall]:
    """`tools` are the request's, which a response repeats."""
    searches = [tool.name for tool in read_tools(tools) if tool.hosted and tool.name.startswith("web_search")]
    calls = []
    for item in items:
        if item["type"] == "web_search_call":
            call: HostedCall | None = _web_search(item, searches[0] if searches else "web_search")
        else:
            call = _other(item, items)
        if call:
            calls.append(replace(call, is_error=item.get("status") == "failed" or bool(item.get("error"))))
    _add_cited(calls, items)
    return calls


def _web_search(item: Any, name: str) -> HostedCall:
    action = item.get("action") or {}
    args = {key: action[key] for key in ("query", "queries", "url", "pattern") if action.get(key)}
    if args.get("queries") == [args.get("query")]:
        del args["queries"]
    found = item.get("results") or action.get("sources") or ()
    pages = [Page(string(page["url"]), string(page.get("title"))) for page in found if page.get("url")]
    return HostedCall(string(item.get("id")), name, args, pages)


def _other(item: Any, items: list[Any]) -> HostedCall | None:
    kind = item["type"]
    id = string(item.get("id"))
    if kind == "file_search_call":
        results = item.get("results") or []
        pages = [Page(string(result.get("file_id")), string(result.get("filename"))) for result in results]
        return HostedCall(id, "file_search", {"queries": item.get("queries")}, pages, text_of(results))
    if kind == "code_interpreter_call":
        logs = [string(output.get("logs")) for output in item.get("outputs") or ()]
        return HostedCall(id, "code_interpreter", {"code": item.get("code")}, output=text_of(logs))
    if kind == "image_generation_call":
        return HostedCall(id, "image_generation", {"prompt": item.get("revised_prompt")})
    if kind == "mcp_call":
        name = qualified(string(item.get("server_label")), item["name"])
        outcome = item.get("output") or item.get("error") or ""
        return HostedCall(id, name, arguments(item.get("arguments")), output=json_text(outcome))
    if kind == "tool_search_call" and item.get("execution") == "server":
        return HostedCall(id, "tool_search", read_call(item).args, output=_result(item, "tool_search_output", items))
    if kind == "shell_call" and is_in_a_container(item):
        return HostedCall(id, "shell", read_call(item).args, output=_result(item, "shell_call_output", items))
    return None


def _result(call: Any, kind: str, items: list[Any]) -> str:
    for item in items[items.index(call) :]:
        if item["type"] == kind and item.get("call_id") == call.get("call_id"):
            return read_result(item).text
    return ""


def _add_cited(calls: list[HostedCall], items: list[Any]) -> None:
    """Unless the request asked for sources, citations are all that tells of them. They do not name their search."""
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    for annotation in [annotation for part in parts for annotation in part.get("annotations") or ()]:
        if annotation.get("type") == "url_citation":
            _add(Page(string(annotation["url"]), string(annotation.get("title"))), "web_search", calls)
        elif annotation.get("type") == "file_citation":
            _add(Page(string(annotation["file_id"]), string(annotation.get("filename"))), "file_search", calls)


def _add(cited: Page, tool: str, calls: list[HostedCall]) -> None:
    searches = [call for call in calls if call.name.startswith(tool)]
    for search in searches:
        for place, page in enumerate(search.pages):
            if page.url == cited.url:
                search.pages[place] = replace(page, title=page.title or cited.title)
                return
    if searches:
        searches[-1].pages.append(cited)
