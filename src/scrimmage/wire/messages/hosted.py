"""The tools that Anthropic runs itself. A reply has a block for each call, and one for its result."""

from typing import Any

from scrimmage.wire.model import HostedCall, Page, Reply
from scrimmage.wire.reading import arguments, as_list, string
from scrimmage.wire.signatures import sign

Block = dict[str, Any]

_CITED_LENGTH = 150
_RETRIEVED = "2023-11-14T22:13:20Z"


def write_hosted(reply: Reply) -> list[Block]:
    """The hosted calls with their results, and then the text, which cites what the searches found."""
    blocks = [block for call in reply.hosted for block in _call_and_result(call)]
    if not reply.text:
        return blocks
    text: Block = {"type": "text", "text": reply.text}
    found = [page for call in reply.hosted if call.name == "web_search" for page in call.pages]
    if found:
        text["citations"] = [_citation(page, reply.text) for page in found]
    return [*blocks, text]


def _call_and_result(call: HostedCall) -> list[Block]:
    args = call.args if isinstance(call.args, dict) else {}
    name = call.name
    if name == "code_execution" and "command" in args:
        name = "text_editor_code_execution" if "path" in args else "bash_code_execution"
    content = _result(name, args, call)
    if content is None:
        return _mcp_call_and_result(call)
    id = "srvtoolu_" + call.id.removeprefix("srvtoolu_")
    kind = "tool_search" if name.startswith("tool_search") else name
    return [
        {"type": "server_tool_use", "id": id, "name": name, "input": args},
        {"type": f"{kind}_tool_result", "tool_use_id": id, "content": content},
    ]


def _result(name: str, args: dict[str, Any], call: HostedCall) -> Any:
    """None for a tool that is not Anthropic's own."""
    match name:
        case "web_search":
            return [_found(page) for page in call.pages]
        case "web_fetch":
            page = call.pages[0] if call.pages else Page(str(args.get("url", "")))
            source = {"type": "text", "media_type": "text/plain", "data": call.output}
            document = {"type": "document", "source": source, "title": page.title or None}
            return {"type": "web_fetch_result", "url": page.url, "retrieved_at": _RETRIEVED, "content": document}
        case "code_execution" | "bash_code_execution":
            return {"type": f"{name}_result", "stdout": call.output, "stderr": "", "return_code": 0, "content": []}
        case "text_editor_code_execution" if args.get("command") == "create":
            return {"type": f"{name}_create_result", "is_file_update": False}
        case "text_editor_code_execution" if args.get("command") == "str_replace":
            return {"type": f"{name}_str_replace_result"}
        case "text_editor_code_execution":
            return {"type": f"{name}_view_result", "file_type": "text", "content": call.output}
        case "tool_search_tool_regex" | "tool_search_tool_bm25":
            references = [{"type": "tool_reference", "tool_name": tool} for tool in call.output.split()]
            return {"type": "tool_search_tool_search_result", "tool_references": references}
        case "advisor":
            return {"type": "advisor_result", "text": call.output, "stop_reason": "end_turn"}
    return None


def _mcp_call_and_result(call: HostedCall) -> list[Block]:
    id = "mcptoolu_" + call.id.removeprefix("mcptoolu_")
    server, _, name = call.name.rpartition("__")
    content = [{"type": "text", "text": call.output}]
    return [
        {"type": "mcp_tool_use", "id": id, "name": name, "server_name": server, "input": call.args},
        {"type": "mcp_tool_result", "tool_use_id": id, "is_error": False, "content": content},
    ]


def _found(page: Page) -> Block:
    return {
        "type": "web_search_result",
        "url": page.url,
        "title": page.title,
        "encrypted_content": sign(page.url),
        "page_age": None,
    }


def _citation(page: Page, text: str) -> Block:
    return {
        "type": "web_search_result_location",
        "url": page.url,
        "title": page.title,
        "cited_text": text[:_CITED_LENGTH],
        "encrypted_index": sign(page.url),
    }


def read_hosted(blocks: list[Block]) -> list[HostedCall]:
    results = {block["tool_use_id"]: block for block in blocks if "tool_use_id" in block}
    uses = [block for block in blocks if block.get("type") in ("server_tool_use", "mcp_tool_use")]
    return [_read_call(use, results.get(use["id"], {})) for use in uses]


def _read_call(use: Block, result: Block) -> HostedCall:
    name = string(use["name"])
    if name in ("bash_code_execution", "text_editor_code_execution"):
        name = "code_execution"
    elif use["type"] == "mcp_tool_use":
        name = f"{use['server_name']}__{name}"
    contents = [content for content in as_list(result.get("content")) if content]
    pages = [_read_page(content) for content in contents if isinstance(content, dict) and "url" in content]
    output = "\n".join(filter(None, map(_read_output, contents)))
    failed = bool(result.get("is_error")) or any(map(_is_error, contents))
    return HostedCall(string(use["id"]), name, arguments(use.get("input")), pages, output, failed)


def _read_page(content: Block) -> Page:
    document = content.get("content") or content
    return Page(string(content["url"]), string(document.get("title")))


def _is_error(content: Any) -> bool:
    return isinstance(content, dict) and bool(content.get("error_code") or content.get("return_code"))


def _read_output(content: Any) -> str:
    match content:
        case str(text) | {"text": str(text)} | {"content": str(text)} | {"error_code": str(text)}:
            return text
        case {"stdout": str(stdout), "stderr": str(stderr)}:
            return stdout + stderr
        case {"content": {"source": {"type": "text", "data": str(text)}}}:
            return text
        case {"tool_references": list(references)}:
            return " ".join(string(reference["tool_name"]) for reference in references)
    return ""
