"""Codex's config.toml, with a stand-in for the program."""

import tomllib


def run_with(project, settings):
    project.write("codex", '#!/bin/sh\ncp "$HOME/.codex/config.toml" "$SCENARIO_DIR/seen.toml"\nexit 1\n').chmod(0o755)
    agents = f"agents: {{a: {{backend: codex, run: ./codex, settings: {settings}}}}}"
    project.write("team.yaml", f"{agents}\ntasks: {{t: {{}}}}\nboard: {{kickoff: '@a go'}}\nrules: [tasks_completed]")
    return project.scrimmage("run", "team.yaml")


def test_odd_settings_reach_it_as_written(project):
    run_with(project, '{"a.b": {list: [1, "é\\n"], tables: [{on: true}]}}')
    config = tomllib.loads((project.path / "seen.toml").read_text(encoding="utf-8"))
    assert config["a.b"] == {"list": [1, "é\n"], "tables": [{"on": True}]}


def test_settings_that_toml_cannot_hold_are_a_clear_error(project):
    done = run_with(project, "{list: [null]}")
    assert "a cannot start: its settings cannot be written as TOML" in done.stdout + done.stderr
