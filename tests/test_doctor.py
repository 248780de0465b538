import shutil

from tests.support.coding_agents import BIN, pinned


def program(project, name, body):
    project.write(f"bin/{name}", f"#!/bin/sh\n{body}\n").chmod(0o755)


def findings(done):
    assert done.code == 0, done
    return {found["name"]: found for found in done.json["findings"]}


def test_the_pinned_versions_are_the_tested_ones(project):
    options = pinned("claude", "codex")
    folder = project.path / "bin"
    folder.mkdir()
    for name in ("claude", "codex"):
        (folder / name).symlink_to(BIN / name)
    for name in ("node", "unshare", "sh", "ip"):
        (folder / name).symlink_to(shutil.which(name))
    del project.env["XDG_CACHE_HOME"]  # So that a cache would show in the home.
    found = findings(
        project.scrimmage("doctor", "--json", "--timeout", 300, **options | {"env": {"PATH": str(folder)}})
    )
    assert [found[name]["status"] for name in ("claude", "codex", "gemini")] == ["ok", "ok", "missing"]
    assert list((project.path.parent / "home").iterdir()) == []


def test_missing_untested_and_broken_programs_are_told_apart(project):
    program(project, "claude", "echo '0.0.1 (Claude Code)'")
    program(project, "codex", "echo 'no such library' >&2; exit 3")
    done = project.scrimmage("doctor", "--timeout", 300, env={"PATH": str(project.path / "bin")})
    rows = {line.split()[0]: " ".join(line.split()[1:]) for line in done.stdout.splitlines()[2:]}
    assert rows["claude"].startswith("untested 0.0.1") and "is tested with 2.1.358" in rows["claude"]
    assert rows["codex"].startswith("broken") and "exited with code 3: no such library" in rows["codex"]
    assert rows["gemini"].startswith("missing for backend: gemini; npm install -g @google/gemini-cli@")
    assert done.code == 0


def test_a_program_that_hangs_does_not_hang_the_doctor(project):
    program(project, "opencode", f"exec {shutil.which('sleep')} 900")
    done = project.scrimmage("doctor", "--json", "--timeout", 0.1, env={"PATH": str(project.path / "bin")})
    assert findings(done)["opencode"]["note"] == "--version gave no answer within 0.1 s"
