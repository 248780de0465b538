"""How a case changes its file."""

from scrimmage.spec import Map, Node, Seq, is_null, to_node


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
    if isinstance(expected := case.get("expected"), Map) and "violates" in expected:
        merged["expected"] = expected
    script, ours, theirs = merged.get("script"), case.get("script"), base.get("script")
    if isinstance(script, Map) and isinstance(ours, Map) and isinstance(theirs, Map):
        for agent in ours.keys() & theirs.keys() & script.keys():
            script[agent] = to_node([*_rules(ours[agent]), *_rules(theirs[agent])], ours[agent].mark)
        # The case's patterns come first too, so that its `builder-*` is tried before the file's `b*`.
        merged["script"] = Map({agent: script[agent] for agent in [*ours, *theirs] if agent in script})
    return merged


def _rules(script: Node) -> list[Node]:
    return script if isinstance(script, Seq) else [script]
