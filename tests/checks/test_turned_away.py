import pytest


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("${OPENAI_BASE_URL}/completions", "the gateway does not serve POST /v1/completions"),
        ("${OPENAI_BASE_URL}/chat/completions", "cannot be read"),
        ("${SCRIMMAGE_URL%/*}/v1/chat/completions", "lacks the run's secret"),
    ],
)
def test_a_team_that_the_gateway_turned_away_did_not_go_round_it(project, url, said):
    project.write("team.py", "import sys, urllib.request\nurllib.request.urlopen(sys.argv[1], b'{')")
    outcome = project.run(f'run: python3 $SCENARIO_DIR/team.py "{url}" || true\nscript: {{main: hi}}\nexpected: {{}}')
    [failure] = outcome.test["failures"]
    assert (failure["check"], said in failure["message"], "round" in failure["message"]) == ("script", True, False)
