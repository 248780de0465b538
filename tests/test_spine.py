def test_a_command_passes_and_fails_by_its_output(project):
    outcome = project.run("""
        run: echo hello
        expected: {stdout: hello}
        cases:
          right: {}
          wrong: {expected: {stdout: goodbye}}
          slow: {run: sleep 600, timeout: 0.2}
          leaky: {run: "env -i setsid sleep 600 & echo hello"}
    """)
    assert {name: test["status"] for name, test in outcome.tests.items()} == {
        "right": "PASS",
        "wrong": "FAIL",
        "slow": "TIMEOUT",
        "leaky": "FAIL",
    }, outcome
    assert outcome.tests["leaky"]["checks"]["no_leaks"] == "fail"
    assert list(project.tmp.iterdir()) == []
