"""What a person and a CI runner see of a suite."""

import os
import pty
import re


def test_a_teams_text_cannot_drive_the_terminal_or_the_ci_runner(mixed):
    assert "\x1b" not in mixed.console.stdout and "│ \\x1b[2J\\x01" in mixed.console.stdout
    commands = [line for line in mixed.console.stdout.splitlines() if line.lstrip().startswith("::")]
    assert sorted(line.split()[0] for line in commands) == ["::error"] * 6 + ["::warning"] * 2
    assert any(
        re.match(r"::error file=team.yaml,line=21,title=FAIL team %3A%3A odd <b>%2C 100%25::", c) for c in commands
    )
    assert all("##[" not in line for line in mixed.console.stdout.splitlines() if line not in commands)
    page = (mixed.path / "job.md").read_text()
    assert page.startswith("### Scrimmage failed") and "<b>" not in page and page.count("</pre>") == 6


def test_a_terminal_shows_progress_in_colour_and_clears_it(project):
    project.write("a.yaml", "run: 'true'\nexpected: {}")
    ours, theirs = pty.openpty()
    process = project.start("run", "a.yaml", stdout=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    try:
        while chunk := os.read(ours, 4096):
            shown += chunk
    except OSError:  # How Linux says that the other end has closed.
        pass
    os.close(ours)
    assert project.finish(process).code == 0
    assert re.search(rb"\[0/1\] \S+ running a.*\r\x1b\[K\x1b\[32;1mPASS", shown), shown
