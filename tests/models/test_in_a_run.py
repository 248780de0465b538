import subprocess
import sys

CLIENT = """
    import json, os, sys, urllib.error, urllib.request

    for text in sys.argv[1:]:
        body = json.dumps({"messages": [{"role": "user", "content": text}]}).encode()
        try:
            print(urllib.request.urlopen(os.environ["OPENAI_API_BASE"] + "/chat/completions", body).read())
        except urllib.error.HTTPError as error:
            print(error.code)
"""


def test_the_checks_that_the_gateway_fails(project):
    project.write("client.py", CLIENT)
    outcome = project.run("""
        run: python "$SCENARIO_DIR/client.py" hi
        script: {main: [{when: hi, steps: ["hello from seed ${SCRIMMAGE_SEED}"]}]}
        expected: {stdout: {regex: hello from seed \\d}}
        cases:
          answered: {}
          case first: {script: {main: overruled}, expected: {stdout: {regex: overruled}}}
          unanswered: {run: python "$SCENARIO_DIR/client.py" bye, expected: {stdout: {regex: "400"}}}
          went round: {run: echo hello from seed 1}
          loop: {run: python "$SCENARIO_DIR/client.py" hi hi hi, max_requests: 2, expected: {violates: max_requests}}
    """)
    broken = {name: [failure["check"] for failure in test["failures"]] for name, test in outcome.tests.items()}
    assert broken == {"answered": [], "case first": [], "unanswered": ["script"], "went round": ["script"], "loop": []}
    assert "the gateway saw no model request" in outcome.tests["went round"]["failures"][0]["message"]


def test_a_run_that_asks_no_model_does_not_import_the_gateway():
    code = "import sys, scrimmage.run.execution; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"scrimmage.models.gateway", "scrimmage.wire.protocols", "httpx"}.isdisjoint(modules)
