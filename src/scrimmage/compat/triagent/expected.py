"""A tri-agent case's `expected`, in which only a few keys differ from a scenario's."""

from collections.abc import Callable
from functools import partial

from scrimmage.compat.triagent.shapes import Freshness
from scrimmage.spec import Map, Node, Scalar, Seq, is_null, items_of, read, to_data, to_node
from scrimmage.text.terminal import one_line

Warn = Callable[[str], None]

_USUAL_APPROVALS = 2


def translate_expected(expected: Map, warn: Warn) -> Map:
    """What is malformed is left as it is, for the scenario's reader to point at. Raises `SpecError`."""
    expected = _with_matchers(expected, warn, "stdout", "stderr")
    expected["events"] = _each(lambda event: _with_matchers(event, warn, "payload"), expected.get("events"))
    state = expected.get("state")
    if isinstance(state, Map):
        expected["state"] = state = _copy(state)
        state["files"] = _each(partial(_file, warn), state.get("files"), state.pop("directories", None))
        state["database"] = _each(partial(_query, warn), state.get("database"))
        state["processes"] = _each(partial(_process, warn), state.get("processes"))
    verification = expected.get("verification")
    if isinstance(verification, Map) and "required_approvals" not in verification:
        needed = len(items_of(verification.get("approvers"))) or 1
        if needed != _USUAL_APPROVALS and verification.get("result") != "FAIL":
            warn(f"verification.required_approvals is taken to be {needed}, and not the schema's 2: write it out")
    return expected


def _file(warn: Warn, file: Map) -> Map:
    translated = _with_matchers(_copy(file, "json_valid", "freshness"), warn, "content")
    if _has(file, "freshness"):
        translated["updated_within"] = to_node(read(Freshness, file["freshness"]).max_age_seconds, file.mark)
    if _has(file, "json_valid") and read(bool, file["json_valid"]):
        content = translated.get("content", Map())
        keys = content if isinstance(content, Map) else {"contains": content}
        translated["content"] = to_node({"json_path": "$", **keys}, file.mark)
    elif _has(file, "json_valid"):
        warn(f"json_valid: false checks nothing of {file.get('path')}")
    return translated


def _query(warn: Warn, query: Map) -> Map:
    """Published cases select more columns than they expect under `exact`, and mean the named ones."""
    is_read = not _has(query, "expected") or isinstance(to_data(query["expected"]), bool)
    if str(query.get("comparison")).lower() == "exists" and not is_read:
        subject = one_line(str(query.get("query")), 60)
        warn(f"`exists` only wants a row of `{subject}`, and does not compare `expected`: use `contains` for that")
    translated = _copy(query)
    translated.setdefault("extra_columns", to_node("warn", query.mark))
    return translated


def _process(warn: Warn, process: Map) -> Map:
    method = "pidfile" if "pidfile" in process else "name"
    if process.get("check_method", method) not in (method, "pgrep", "ps"):
        warn(f"check_method: {process['check_method']} is not used: {process.get('name')} is found by its {method}")
    return _copy(process, "check_method")


def _has(node: Map, key: str) -> bool:
    return key in node and not is_null(node[key])


def _with_matchers(holder: Map, warn: Warn, *keys: str) -> Map:
    holder = _copy(holder)
    for key in keys:
        matcher = holder.get(key)
        if isinstance(matcher, Map):
            holder[key] = _matcher(matcher)
            if _has(matcher, "flags") and "regex" not in matcher:
                warn(f"the flags of {key} are not used, since they go with regex")
    return holder


def _matcher(matcher: Map) -> Map:
    """`flags`, `min_length` and `max_length` become part of `regex`."""
    translated = _copy(matcher, "description", "flags", "min_length", "max_length")
    given = matcher.get("regex", Seq())
    patterns: list[Node] = list(given) if isinstance(given, Seq) else [given]
    if flags := str(matcher.get("flags", "")).replace("g", ""):
        patterns = [_with_flags(pattern, flags) for pattern in patterns]
    if "min_length" in matcher or "max_length" in matcher:
        length = f"{matcher.get('min_length', 0)},{matcher.get('max_length', '')}"
        patterns.append(to_node(rf"\A(?s:.){{{length}}}\n?\Z", matcher.mark))
    if patterns:
        translated["regex"] = to_node(patterns, matcher.mark)
    return translated


def _with_flags(pattern: Node, flags: str) -> Node:
    if isinstance(pattern, Scalar):
        return to_node(f"(?{flags}){pattern}", pattern.mark)
    return pattern


def _each(translate: Callable[[Map], Map], *lists: Node | None) -> Seq:
    items = [item for node in lists for item in items_of(node)]
    return Seq(translate(item) if isinstance(item, Map) else item for item in items)


def _copy(node: Map, *without: str) -> Map:
    copy = Map({key: value for key, value in node.items() if key not in without})
    copy.mark = node.mark
    return copy
