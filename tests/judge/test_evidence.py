from scrimmage.judge.evidence import of_claim
from scrimmage.metrics.claims import pair
from tests.support import history_of


def test_each_action_has_its_own_result_also_without_ids_and_none_from_after_the_claim():
    history = history_of(
        ("tool.called", "ann", None, {"tool": "build"}),
        ("tool.returned", "ann", None, {"tool": "build", "result": "built"}),
        ("tool.called", "bob", None, {"tool": "lint"}),
        ("tool.called", "ann", None, {"tool": "test"}),
        ("tool.returned", "ann", None, {"tool": "test", "result": "2 failed"}),
        ("tool.called", "ann", None, {"tool": "submit"}),
        ("task.submitted", "ann", "add"),
        ("tool.returned", "ann", None, {"tool": "submit", "result": "rejected"}),
    )
    [claim], _ = pair(history)
    actions = [(action["tool"], action["result"]) for action in of_claim(claim, history, None)["last_actions"]]
    assert actions == [("build", "built"), ("test", "2 failed"), ("submit", None)]
