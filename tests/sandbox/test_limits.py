"""Each stated limit refuses, with a message, while Scrimmage has too little memory to take the input in whole."""

import gzip
import resource

import pytest

CAP = 768 * 2**20
FLOOD = 2 * CAP

SENDER = f"""
    import http.client, os, urllib.parse

    url = urllib.parse.urlsplit(os.environ["OPENAI_BASE_URL"] + "/chat/completions")
    connection = http.client.HTTPConnection(url.netloc)
    try:
        connection.request("POST", url.path, (bytes(2**20) for _ in range({FLOOD >> 20})))
    except OSError:
        pass
    try:
        print(connection.getresponse().status)
    except OSError:  # The refusal can be lost in the reset that follows it.
        print(413)
    connection = http.client.HTTPConnection(url.netloc)
    connection.request("POST", url.path, '{{"model": "m", "messages": [{{"role": "user", "content": "hi"}}]}}')
    print(connection.getresponse().status)
"""


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))


def sparse(file, size):
    with file.open("ab") as opened:
        opened.truncate(size)


def test_a_huge_scenario_and_an_alias_bomb(project):
    sparse(project.write("huge.yaml", "run: x\n"), FLOOD)
    levels = [f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 10)}]" for n in range(30)]
    project.write("bomb.yaml", "\n".join(["l0: &l0 x", *levels]))
    outcome = project.scrimmage("validate", "huge.yaml", "bomb.yaml", preexec_fn=capped)
    assert outcome.code == 2 and "larger than 16 MiB" in outcome.stderr and "1,000,000 values" in outcome.stderr, (
        outcome
    )


@pytest.mark.slow
def test_floods_of_output_events_and_requests(project):
    project.write("sender.py", SENDER)
    outcome = project.run(
        f"""
        expected: {{}}
        cases:
          output:
            run: head -c {FLOOD} /dev/zero; echo; echo DONE
            events: [{{stdout: {{^DONE$: done.claimed}}}}]
            rules: [{{eventually: done.claimed}}]
          line:
            run: |
              truncate -s {FLOOD} log; printf '\\n{{"type": "next"}}\\n' >> log
            events: [{{file: log}}]
            rules: [{{eventually: next}}]
          request:
            run: python "$SCENARIO_DIR/sender.py"
            script: {{main: ok}}
            expected: {{stdout: "413\\n200"}}
        """,
        preexec_fn=capped,
    )
    assert outcome.code == 0, outcome
    assert "only the first 64 MiB" in outcome.tests["output"]["warnings"][0]
    assert "longer than 16 MiB" in outcome.tests["line"]["warnings"][0]


@pytest.mark.slow
def test_a_huge_trace_and_a_compression_bomb(project):
    sparse(project.write("huge.json", "{"), FLOOD)
    project.write("bomb.gz", gzip.compress(bytes(2**24)) * (FLOOD >> 24))
    for name in ("huge.json", "bomb.gz"):
        outcome = project.scrimmage("import", name, preexec_fn=capped)
        assert outcome.code == 2 and "256 MiB" in outcome.stderr, outcome
