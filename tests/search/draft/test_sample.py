"""The sample team, as `demo` and a bare `init` show it."""


def test_the_demo_passes_a_sound_team_and_catches_two_that_print_done(project):
    outcome = project.scrimmage("demo")
    assert outcome.code == 0, outcome
    assert "1 passed, 2 failed" in outcome.stdout
    assert "no_false_done: the team claimed to be done" in outcome.stdout
    rerun = next(line for line in outcome.stdout.splitlines() if "rerun:" in line).split()[2:]
    assert project.scrimmage(*rerun).code == 1


def test_init_writes_a_sample_that_passes_and_overwrites_nothing(project):
    assert project.scrimmage("init").code == 0
    assert len(project.run(project.path / "team.yaml").tests) == 3
    project.write("team.yaml", "mine")
    again = project.scrimmage("init")
    assert again.code == 2 and "team.yaml already exists" in again.stderr
    assert (project.path / "team.yaml").read_text() == "mine"
