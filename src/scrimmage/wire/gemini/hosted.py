"""The tools that Google runs itself. Code leaves parts in a reply, and the others leave metadata beside it."""

from typing import Any

from msgspec.structs import replace

from scrimmage.wire.gemini.signing import is_gemini_3
from scrimmage.wire.model import HostedCall, Page, Prompt, Reply
from scrimmage.wire.reading import string
from scrimmage.wire.signatures import sign

Json = dict[str, Any]

_SOURCES = {"file_search": "retrievedContext", "retrieval": "retrievedContext", "google_maps": "maps"}
"""The key under which a tool's findings are listed, where that is not `web`."""
_TOOL_TYPES = {
    "google_search": "GOOGLE_SEARCH_WEB",
    "url_context": "URL_CONTEXT",
    "file_search": "FILE_SEARCH",
    "google_maps": "GOOGLE_MAPS",
}
_SUGGESTIONS = '<div class="container"></div>'


def hosted_parts(reply: Reply, prompt: Prompt) -> list[Json]:
    parts: list[Json] = []
    for call in reply.hosted:
        if call.name == "code_execution":
            code: Json = {"executableCode": {"language": "PYTHON", "code": _argument(call, "code")}}
            if is_gemini_3(prompt.model):
                code["thoughtSignature"] = sign(call.name)
            outcome = "OUTCOME_FAILED" if call.is_error else "OUTCOME_OK"
            parts += [code, {"codeExecutionResult": {"outcome": outcome, "output": call.output}}]
        elif call.name in _TOOL_TYPES and _asks_for_invocations(prompt):
            invocation: Json = {"id": call.id, "toolType": _TOOL_TYPES[call.name]}
            args = {"queries": _queries(call)} if call.name == "google_search" else call.args
            parts.append({"toolCall": invocation | {"args": args}, "thoughtSignature": sign(call.name)})
            parts.append({"toolResponse": invocation, "thoughtSignature": sign(call.name)})
    return parts


def _asks_for_invocations(prompt: Prompt) -> bool:
    request = prompt.sent.settings
    config = getattr(request, "toolConfig", None) or getattr(request, "tool_config", None) or {}
    return bool(config.get("includeServerSideToolInvocations") or config.get("include_server_side_tool_invocations"))


def grounding(reply: Reply) -> Json:
    """The fields that the finishing candidate gains."""
    fields: Json = {}
    chunks = []
    queries = []
    fetched = []
    for call in reply.hosted:
        source = _SOURCES.get(call.name, "web")
        pages = call.pages
        if call.name == "url_context":
            pages = pages or [Page(_argument(call, "url"))]
            status = "URL_RETRIEVAL_STATUS_ERROR" if call.is_error else "URL_RETRIEVAL_STATUS_SUCCESS"
            fetched += [{"retrievedUrl": page.url, "urlRetrievalStatus": status} for page in pages]
        elif call.name != "code_execution" and source == "web":
            queries += _queries(call)
        found = [{"uri": page.url, "title": page.title} for page in pages]
        if source == "retrievedContext" and call.output:
            found = [finding | {"text": call.output} for finding in found or [{}]]
        chunks += [{source: finding} for finding in found]
    metadata: Json = {}
    if queries:
        metadata |= {"webSearchQueries": queries, "searchEntryPoint": {"renderedContent": _SUGGESTIONS}}
    if chunks:
        metadata["groundingChunks"] = chunks
    if chunks and reply.text:
        segment = {"endIndex": len(reply.text.encode(errors="replace")), "text": reply.text}  # It counts bytes.
        metadata["groundingSupports"] = [{"segment": segment, "groundingChunkIndices": list(range(len(chunks)))}]
    if metadata:
        fields["groundingMetadata"] = metadata
    if fetched:
        fields["urlContextMetadata"] = {"urlMetadata": fetched}
    return fields


def _argument(call: HostedCall, name: str) -> str:
    return str(call.args.get(name, "") if isinstance(call.args, dict) else call.args)


def _queries(call: HostedCall) -> list[Any]:
    match call.args:
        case {"queries": list(queries)}:
            return queries
    return [_argument(call, "query")]


def read_hosted(parts: list[Json], candidate: Json) -> list[HostedCall]:
    """`candidate` has the last value of each field in a stream."""
    metadata = candidate.get("groundingMetadata") or {}
    fetches = [_read_fetch(each) for each in (candidate.get("urlContextMetadata") or {}).get("urlMetadata") or ()]
    calls = _read_code(parts) + fetches
    invoked = {part["toolCall"].get("toolType") for part in parts if "toolCall" in part}
    queries = [string(query) for query in metadata.get("webSearchQueries") or ()]
    for name in ("google_search", "file_search", "google_maps"):
        source = _SOURCES.get(name, "web")
        found = [chunk[source] for chunk in metadata.get("groundingChunks") or () if source in chunk]
        args: Json = {}
        if source == "web" and queries:
            args = {"query": queries[0], "queries": queries}
        elif source == "web" and fetches:  # Fetched pages are listed as found ones are.
            found = []
        if args or found or _TOOL_TYPES[name] in invoked:
            pages = [Page(string(each["uri"]), string(each.get("title"))) for each in found if "uri" in each]
            output = "\n".join(string(each["text"]) for each in found if "text" in each)
            calls.append(HostedCall("", name, args, pages, output))
    return calls


def _read_fetch(fetch: Json) -> HostedCall:
    url = string(fetch.get("retrievedUrl"))
    failed = fetch.get("urlRetrievalStatus") != "URL_RETRIEVAL_STATUS_SUCCESS"
    return HostedCall("", "url_context", {"url": url}, [Page(url)], is_error=failed)


def _read_code(parts: list[Json]) -> list[HostedCall]:
    calls = []
    for part in parts:
        if "executableCode" in part:
            calls.append(HostedCall("", "code_execution", {"code": string(part["executableCode"].get("code"))}))
        elif "codeExecutionResult" in part and calls:
            result = part["codeExecutionResult"]
            failed = result.get("outcome") != "OUTCOME_OK"
            calls[-1] = replace(calls[-1], output=string(result.get("output")), is_error=failed)
    return calls
