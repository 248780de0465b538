"""How a case changes its file."""

from collections.abc import Iterator

from scrimmage.spec import Map, Node, Problem, Seq, is_null, to_node


def cases_of(document: Map, problems: list[Problem]) -> Iterator[tuple[str, Map]]:
    """Each case's name and its whole scenario. A file with no cases gives one, with no name."""
    base = Map({key: value for key, value in document.items() if key != "cases"})
    base.mark = document.mark
    cases = document.get("cases")
    if not (isinstance(cases, Map) and cases):
        if cases and not is_null(cases):
            fix = "write each as NAME: {what it changes}, with no dash"
            problems.append(Problem(cases.mark, "cases is a map from each case's name to what it changes", fix))
        yield "", base
        return
    for name, changes in cases.items():
        if not (isinstance(changes, Map) or is_null(changes)):
            problems.append(Problem(changes.mark, "a case is a map of the keys that it changes", "write {} for none"))
        elif isinstance(changes, Map) and "cases" in changes:
            problems.append(Problem(changes["cases"].mark, "a case cannot have cases", "list them all at the top"))
        else:
            merged = merge_case(base, changes if isinstance(changes, Map) else Map())
            merged.mark = getattr(name, "mark", None) or base.mark  # What a case lacks is blamed on that case.
            yield name, merged


def merge(base: Node | None, changes: Node) -> Node:
    """Maps merge key by key, null removes a key, and anything else replaces."""
    if not (isinstance(base, Map) and isinstance(changes, Map)):
        return changes
    merged = Map(base)
    merged.mark = base.mark
    for key, value in changes.items():
        if is_null(value):
            merged.pop(key, None)
        else:
            merged[key] = merge(base.get(key), value)
    return merged


def merge_case(base: Map, case: Map) -> Map:
    merged = merge(base, case)
    assert isinstance(merged, Map)
    expected = case.get("expected")
    if isinstance(expected, Map) and "violates" in expected:
        merged["expected"] = expected
    if isinstance(case.get("outside"), Map):
        merged["outside"] = _answers_first(case["outside"], base.get("outside"))
    _replace_tools(merged.get("mcp"), case.get("mcp"))
    script = merged.get("script")
    ours = case.get("script")
    theirs = base.get("script")
    if isinstance(script, Map) and isinstance(ours, Map) and isinstance(theirs, Map):
        for agent in ours.keys() & theirs.keys() & script.keys():
            script[agent] = to_node([*_rules(ours[agent]), *_rules(theirs[agent])], ours[agent].mark)
        # The case's patterns come first too, so that its `builder-*` is tried before the file's `b*`.
        merged["script"] = Map({agent: script[agent] for agent in [*ours, *theirs] if agent in script})
    return merged


def _answers_first(ours: Node, theirs: Node | None) -> Node:
    """An answer is replaced whole, and a case's own addresses are tried before the file's."""
    if not (isinstance(ours, Map) and isinstance(theirs, Map)):
        return ours
    kept = {key: value for key, value in ours.items() if not is_null(value)}
    merged = Map(kept | {key: value for key, value in theirs.items() if key not in ours})
    merged.mark = ours.mark
    return merged


def _replace_tools(merged: Node | None, changes: Node | None) -> None:
    if not (isinstance(merged, Map) and isinstance(changes, Map)):
        return
    for name, changed in changes.items():
        server = merged.get(name)
        if isinstance(server, Map) and isinstance(changed, Map) and isinstance(changed.get("tools"), Map):
            server["tools"] = _answers_first(changed["tools"], server["tools"])


def _rules(script: Node) -> list[Node]:
    return script if isinstance(script, Seq) else [script]
