from tests.support import wait_until


def test_a_second_suite_in_one_folder_is_refused_at_the_start(project):
    text = """
        run: touch "$SCENARIO_DIR/started"; until test -e "$SCENARIO_DIR/go"; do sleep 0.05; done
        timeout: 10m
        expected: {exit_code: 0}
    """
    first = project.start("run", project.write("a.yaml", text), "--out", "same")
    wait_until((project.path / "started").exists)
    second = project.scrimmage("run", "a.yaml", "--out", "same", "--resume")
    project.write("go", "")
    assert (second.code, "another scrimmage is writing to same" in second.stderr) == (2, True)
    assert project.finish(first).code == 0
