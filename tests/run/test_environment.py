"""What a team is given, and what happens when the machine will not take what Scrimmage writes."""

import resource

from scrimmage.history import History


def test_the_team_gets_a_fresh_environment_and_a_copy_of_the_workspace(project):
    project.write("project/given.txt", "original").chmod(0o444)
    outcome = project.run(
        """
        workspace: project
        run: [sh, -c, 'echo changed > given.txt; echo "argument=$0"; env', "${SCRIMMAGE_SEED} ${unknown}"]
        env: {VERSION: 1.10, ANSWER: no, DATA: "${WORKSPACE}/data"}
        pass_env: [WANTED, OPENAI_API_KEY]
        expected: {}
        """,
        *["--seed", 7, "--keep"],
        env={"WANTED": "yes", "UNWANTED": "private", "OPENAI_API_KEY": "sk-real-0123456789"},
    )
    assert outcome.code == 0, outcome
    env = dict(line.split("=", 1) for line in outcome.history().output().splitlines())
    assert (env["VERSION"], env["ANSWER"], env["WANTED"], env["argument"]) == ("1.10", "no", "yes", "7 ${unknown}")
    assert env["DATA"] == f"{env['WORKSPACE']}/data" and env["PWD"] == env["WORKSPACE"]
    assert env["HOME"].startswith(str(project.tmp)) and env["TMPDIR"].startswith(str(project.tmp))
    assert "UNWANTED" not in env and "dummy" in env["OPENAI_API_KEY"]
    assert (project.path / "project/given.txt").read_text() == "original"
    assert (outcome.dir() / "workspace/given.txt").read_text() == "changed\n"


def test_env_can_mention_what_the_run_assigns_and_cannot_change_it(project):
    outcome = project.run("""
        workspaces: {other: null}
        services: {db: sleep 600}
        board: {}
        env: {ALL: "${DB_PORT} ${WORKSPACE_OTHER} ${SCRIMMAGE_TOKEN} ${OTEL_EXPORTER_OTLP_ENDPOINT}", WORKSPACE_OTHER: x}
        setup: ['test "$ALL" = "$DB_PORT $WORKSPACE_OTHER $SCRIMMAGE_TOKEN $SCRIMMAGE_URL"']
        run: test -d "$WORKSPACE_OTHER"
        expected: {}
    """)  # noqa: E501
    assert outcome.code == 0, outcome


def test_a_secret_that_is_printed_in_pieces_is_still_redacted(project):
    outcome = project.run(
        """
        run: |
          python -c "
          import fcntl, os, termios
          os.write(1, b'sk-planted')
          while any(fcntl.ioctl(1, termios.FIONREAD, bytes(4))): pass  # Until that piece has been read.
          os.write(1, b'-0123456789 and sk-pl')"
        pass_env: MY_TOKEN
        expected: {violates: no_secrets}
        """,
        env={"MY_TOKEN": "sk-planted-0123456789"},
    )
    assert outcome.code == 0, outcome
    assert outcome.history().output() == "[redacted MY_TOKEN] and sk-pl"


def test_a_program_that_cannot_start_is_named(project):
    outcome = project.run("{run: [no-such-program], expected: {}}")
    assert outcome.broken["setup"] == "cannot start no-such-program: No such file or directory"


def test_a_full_disk_is_exit_3_with_the_cause(project):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    # Python 3.11 would leave a cut .pyc behind, for every later test to trip over.
    outcome = project.run("{run: yes, expected: {}}", preexec_fn=small_disk, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert (outcome.code, outcome.test["status"]) == (3, "ERROR"), outcome
    assert "main.stdout.log: File too large" in outcome.broken["run"]
    assert History.load(outcome.dir()).events[-1].data["reason"] == "error"
    assert list(project.tmp.iterdir()) == []


def test_an_unwritable_folder_is_exit_3_with_the_cause(project):
    file = project.write("a.yaml", "{run: 'true', expected: {}}")
    for outcome in (
        project.scrimmage("run", file, "--out", "/proc/nowhere"),
        project.scrimmage("run", file, env={"TMPDIR": "/proc/nowhere"}),
    ):
        said = outcome.stdout + outcome.stderr
        assert outcome.code == 3 and "/proc/nowhere" in said and "Traceback" not in said, outcome
