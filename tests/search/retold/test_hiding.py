import pytest

from scrimmage.scenario.model import Scenario
from scrimmage.search.retold.hiding import without_passed_paths

HOOK = "chat.test/hooks/0123456789abcdef"


@pytest.mark.parametrize(("passed", "kept"), [("CHAT_HOOK", "chat.test/*"), ("CHAT_*", "chat.test/*"), ("OTHER", HOOK)])
def test_the_path_of_a_passed_webhook_is_not_written_down(monkeypatch, passed, kept):
    monkeypatch.setenv("CHAT_HOOK", f"https://{HOOK}")
    assert without_passed_paths({f"POST {HOOK}": []}, Scenario(pass_env=[passed])) == {f"POST {kept}": []}
