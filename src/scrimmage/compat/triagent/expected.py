"""A tri-agent case's `expected`, in which only a few keys differ from a scenario's."""

from collections.abc import Callable

from scrimmage.spec import Map, Node, Scalar, Seq, items_of, to_data, to_node


def translate_expected(expected: Map) -> Map:
    """What is malformed is left as it is, for the scenario's reader to point at."""
    expected = _with_matchers(expected, "stdout", "stderr")
    expected["events"] = _each(lambda event: _with_matchers(event, "payload"), expected.get("events"))
    state = expected.get("state")
    if isinstance(state, Map):
        expected["state"] = state = _copy(state)
        state["files"] = _each(_file, state.get("files"), state.pop("directories", None))
        # A process is found by its pidfile where there is one, and by its name otherwise.
        state["processes"] = _each(lambda process: _copy(process, "check_method"), state.get("processes"))
    return expected


def _file(file: Map) -> Map:
    translated = _with_matchers(_copy(file, "json_valid"), "content")
    if "json_valid" in file and to_data(file["json_valid"]) is True:
        content = translated.get("content", Map())
        keys = content if isinstance(content, Map) else {"contains": content}
        translated["content"] = to_node({"json_path": "$", **keys}, file.mark)
    return translated


def _with_matchers(holder: Map, *keys: str) -> Map:
    holder = _copy(holder)
    for key in keys:
        matcher = holder.get(key)
        if isinstance(matcher, Map):
            holder[key] = _matcher(matcher)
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
