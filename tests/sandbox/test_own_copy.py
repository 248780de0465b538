"""Nothing that a team does in its copy reaches the original, and git works there."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scrimmage.run.job import Job
from scrimmage.scenario.model import Scenario
from scrimmage.suite.archives import inputs_of, pack_inputs, unpack
from tests.support import need

GIT = "git -c user.name=t -c user.email=t@t -c protocol.file.allow=always"
NEW = f"""
    g() {{ {GIT} "$@"; }}
    new() {{ g init -q -b main $1; echo $1 > $1/file; g -C $1 add .; g -C $1 commit -qm base; }}
"""
LAYOUTS = {
    "worktree": "new main; g -C main worktree add -q ../ws -b work; echo staged > main/x; g -C main add x",
    "worktree of a bare repository": "new main; g clone -q --bare main bare; g -C bare worktree add -q ../ws -b work",
    "main checkout": "new ws; g -C ws worktree add -q ../other -b other",
    "submodule": "new lib; new main; g -C main submodule -q add ../lib ws; ln -s main/ws ws",
    "holds a submodule": "new lib; new ws; g -C ws submodule -q add ../lib inner; g -C ws commit -qm lib",
    "worktree with a submodule": """
        new lib; new main; g -C main submodule -q add ../lib inner; g -C main commit -qm lib
        g -C main worktree add -q ../ws -b work; g -C ws submodule -q update --init
    """,
    "holds a worktree": "new ws; g -C ws worktree add -q inner -b inner; echo inner > ws/.git/info/exclude",
    "separate git folder": "new ws; g -C ws init -q --separate-git-dir ../apart",
    "linked git folder": "new ws; mv ws/.git apart; ln -s $PWD/apart ws/.git",
    "linked refs": "new ws; mv ws/.git/refs refs; ln -s $PWD/refs ws/.git/refs",
    "git-new-workdir": """
        new main; mkdir -p ws/.git/logs; cp main/.git/HEAD ws/.git; g -C main config rerere.enabled true
        for x in config refs logs/refs objects info hooks packed-refs rr-cache
        do ln -s $PWD/main/.git/$x ws/.git/$x; done
        g -C ws -c rerere.enabled=false checkout -qf
    """,
    "core.worktree": "new ws; g -C ws config core.worktree $PWD/ws",
    "alternates": "new main; g clone -q --shared main between; g clone -q --shared between ws",
    "hooks path": "new ws; g -C ws config core.hooksPath $PWD/ws/.git/hooks",
}
TEAM = f"""
    set -e
    trap "echo DONE" EXIT
    for tree in . inner; do
        test -d $tree || continue
        (
            cd $tree
            test -z "$(git status --porcelain)"
            git log --format=%s | grep base
            git worktree repair
            touch "$(git rev-parse --git-path hooks)/by-the-team"
            echo new > new; git add new; {GIT} commit -qm "by the team"
            git branch extra-$(basename $PWD); git config team.was here; git gc -q; git fsck
        )
    done
"""
SCENARIO = f"""
    workspace: ws
    run: sh "$SCENARIO_DIR/team.sh"
    events: [{{stdout: {{^DONE$: done.claimed}}}}]
    verify: |
      git log -1 --format=%s | grep "by the team"
      {GIT} commit -q --allow-empty -m "by verify"
      test ! -d inner || {GIT} -C inner commit -q --allow-empty -m "by verify"
    steps: [{{wait: {{event: verify.*, within: 180}}}}, "! git log --all --format=%s | grep verify"]
    rules: [no_false_done]
    expected: {{exit_code: 0}}
"""


def make(project, script):
    need("git")
    (project.path / "yours").mkdir()
    subprocess.run(["sh", "-ec", NEW + script], cwd=project.path / "yours", env=project.env, check=True)
    project.write("yours/team.sh", TEAM)
    return project.path / "yours"


def state_of(folder):
    paths = (Path(place, name) for place, folders, files in os.walk(folder) for name in folders + files)
    return {path: (path.lstat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in paths}


@pytest.mark.parametrize(
    ("layout", "isolation"), [*((layout, "process") for layout in LAYOUTS), ("worktree with a submodule", "sandbox")]
)
def test_git_works_in_the_copy_and_leaves_the_original_alone(project, layout, isolation):
    if isolation == "sandbox":
        need("bwrap")
    yours = make(project, LAYOUTS[layout])
    scenario = project.write("yours/s.yaml", f"{SCENARIO}    isolation: {isolation}\n")
    before = state_of(yours)
    outcome = project.run(scenario)
    assert outcome.code == 0, outcome
    assert outcome.history().of("verify.passed")
    assert state_of(yours) == before


@pytest.mark.parametrize("layout", ["worktree with a submodule", "holds a worktree", "alternates", "hooks path"])
def test_a_parcel_holds_all_that_git_needs(project, layout):
    link = "ln -s $PWD/ws/file ws/link; echo link > ws/.gitignore; g -C ws add .gitignore; g -C ws commit -qm ignore"
    yours = make(project, f"{LAYOUTS[layout]}\n{link}; mkdir tests")
    job = Job(scenario=Scenario(scenario_dir=str(yours / "tests"), workspace="../ws"), folder="out")
    archive, _ = pack_inputs(inputs_of(job), "out")
    unpack(archive, project.path / "far")
    shutil.rmtree(yours)
    arrived = f"far{yours}"
    assert (project.path / arrived / "ws/link").is_file()
    project.write(f"{arrived}/team.sh", TEAM)
    outcome = project.run(project.write(f"{arrived}/s.yaml", SCENARIO))
    assert outcome.code == 0, outcome


def test_git_does_not_climb_to_a_repository_that_holds_the_temporary_folder(project):
    yours = make(project, "new main; mkdir main/tmp")
    outcome = project.run("{run: '! git rev-parse --git-dir', expected: {}}", env={"TMPDIR": str(yours / "main/tmp")})
    assert outcome.code == 0, outcome


def test_a_repository_that_the_sandbox_hides_is_not_fetched_for_verify(project):
    need("bwrap")
    yours = make(project, "new hidden; mkdir tests")
    scenario = f"""
        isolation: sandbox
        run: ln -s {yours}/hidden/.git .git; echo DONE
        events: [{{stdout: {{^DONE$: done.claimed}}}}]
        verify: test ! -e .git/HEAD
        rules: [no_false_done]
    """
    outcome = project.run(project.write("yours/tests/s.yaml", scenario))
    assert outcome.code == 0, outcome


def test_a_link_into_the_original_leads_into_the_copy(project):
    links = """
        mkdir -p ws/real ws/deep; ln -s ws alias; echo shared > elsewhere
        ln -s $PWD/ws/real ws/absolute; ln -s ../../ws/real ws/deep/climbing; ln -s $PWD/alias/real ws/aliased
        ln -s $PWD/ws ws/top; ln -s $PWD/ws/real/new ws/dangling; ln -s ./real ws/near; ln -s $PWD/elsewhere ws/outside
    """
    yours = make(project, links)
    project.write(
        "yours/team.sh",
        """
        set -e
        touch absolute/a deep/climbing/b aliased/c top/real/d dangling
        echo $(ls real) $(readlink near) $(cat outside)
        """,
    )
    before = state_of(yours)
    outcome = project.run("""
        cases:
          main: {workspace: yours/ws, run: sh "$SCENARIO_DIR/yours/team.sh"}
          further:
            workspaces: {other: yours/alias}
            run: cd "$WORKSPACE_OTHER" && sh "$SCENARIO_DIR/yours/team.sh"
        expected: {stdout: a b c d new ./real shared}
    """)
    assert outcome.code == 0, outcome
    assert state_of(yours) == before


def test_a_snapshot_puts_links_and_git_back_as_they_were(project):
    make(project, LAYOUTS["worktree"])
    outcome = project.run(f"""
        workspace: yours/ws
        steps:
          - ln -s "$PWD/file" link
          - snapshot: start
          - drift: start
          - rm link; {GIT} commit -q --allow-empty -m later
          - restore: start
          - drift: start
          - {{run: "git log -1 --format=%s; cat link", reply: "base\\nmain"}}
        expected: {{}}
    """)
    assert outcome.code == 0, outcome


IGNORING = """
    new lib; echo cache > lib/.gitignore; g -C lib add .; g -C lib commit -qm ignore
    new ws; g -C ws submodule -q add ../lib lib; printf 'node_modules\\n*.log\\nfile\\n' > ws/.gitignore
    mkdir ws/node_modules ws/new; touch ws/node_modules/x ws/new/a.log ws/new/b ws/lib/cache
"""
KEPT = ["file", "lib/file", "new/b"]
IGNORED = ["node_modules", "new/a.log", "lib/cache"]


def test_what_git_ignores_is_left_out_only_on_request(project):
    make(project, IGNORING)
    project.write("plain/file", "")
    outcome = project.run(f"""
        workspace: yours/ws
        run: ls -d {" ".join(KEPT + IGNORED)} | xargs echo found
        cases:
          unasked: {{expected: {{stdout: "found {" ".join(sorted(KEPT + IGNORED))}\\n"}}}}
          asked: {{respect_gitignore: true, expected: {{stdout: "found {" ".join(KEPT)}\\n"}}}}
          part of a repository:
            {{respect_gitignore: true, workspace: yours/ws/new, run: test "$(ls)" = b, expected: {{}}}}
    """)
    assert outcome.code == 0, outcome
    scenario = "{workspace: plain, respect_gitignore: true, run: 'true', expected: {}}"
    refused = project.run(scenario, env={"GIT_CEILING_DIRECTORIES": str(project.path)})
    assert refused.code == 2 and "not a git repository" in refused.stdout, refused


def test_what_git_ignores_does_not_travel_on_request(project):
    yours = make(project, IGNORING)
    job = Job(scenario=Scenario(scenario_dir=str(yours), workspace="ws", respect_gitignore=True), folder="out")
    unpack(pack_inputs(inputs_of(job), "out")[0], project.path / "far")
    assert [name for name in KEPT + IGNORED if (project.path / f"far{yours}/ws" / name).exists()] == KEPT


CLAIMING = {"events": [{"stdout": {"^DONE$": "done.claimed"}}], "rules": ["no_false_done"]}
VIRTUALENV = f"""
    mkdir -p ws/src; echo 'answer = 1' > ws/src/calc.py
    {sys.executable} -m venv --without-pip ws/.venv
    echo $PWD/ws/src > $(echo ws/.venv/lib/*/site-packages)/__editable__.calc.pth
    cat > ws/.venv/bin/add-module <<END
#!$PWD/ws/.venv/bin/python
import site, sys
open(site.getsitepackages()[0] + "/" + sys.argv[1], "x")
END
    chmod +x ws/.venv/bin/add-module
"""


@pytest.mark.parametrize("how", ["as it is", "moved", pytest.param("sandbox", marks=pytest.mark.slow)])
def test_a_virtual_environment_leads_into_the_copy(project, how):
    yours = make(project, VIRTUALENV)
    workspace = yours / "ws"
    if how == "sandbox":
        need("bwrap")
    if how == "moved":
        workspace = shutil.copytree(workspace, yours / "moved", symlinks=True)
    scenario = {
        "workspace": str(workspace),
        "isolation": "sandbox" if how == "sandbox" else "process",
        "run": """set -e
            .venv/bin/add-module by_path.py; add-module on_path.py; . .venv/bin/activate; add-module activated.py
            echo 'answer = 42' > src/calc.py; echo DONE
        """,
        "verify": """
            python -c 'import by_path, on_path, activated, calc; assert calc.answer == 42'
            .venv/bin/add-module by_verify.py
        """,
        "teardown": ["add-module by_verify.py"],
    }
    before = state_of(yours)
    outcome = project.run(json.dumps(CLAIMING | scenario), env={"PATH": f"{workspace}/.venv/bin:{project.env['PATH']}"})
    assert (outcome.code, outcome.test["warnings"]) == (0, []), outcome
    assert state_of(yours) == before


def test_an_editable_install_outside_the_workspace_is_warned_of(project):
    yours = make(project, f"{VIRTUALENV}\nmv ws/.venv outside; mkdir w")
    cases = {
        "installed": {"workspace": "yours/ws"},
        "put first": {"workspace": "yours/ws", "env": {"PYTHONPATH": "${WORKSPACE}/src"}},
        "another": {"workspace": "yours/w"},
    }
    scenario = CLAIMING | {"run": "echo DONE", "verify": "true", "cases": cases}
    outcome = project.run(json.dumps(scenario), env={"PATH": f"{yours}/outside/bin:{project.env['PATH']}"})
    assert [case for case in cases if "calc.pth points there" in str(outcome.tests[case]["warnings"])] == ["installed"]


def test_a_link_into_another_workspace_leads_into_its_copy_and_a_write_through_any_other_is_warned_of(project):
    links = """
        mkdir -p ws/deep lib shared/deep read; touch settings read/file
        ln -s ../../lib ws/deep/lib; ln -s $PWD/ws/deep lib/back
        for name in shared settings read missing; do ln -s $PWD/$name ws/$name; done; ln -s /dev/null ws/null
    """
    yours = make(project, links)
    before = state_of(yours / "lib"), state_of(yours / "ws/deep")
    scenario = {
        "workspace": "yours/ws",
        "workspaces": {"lib": "yours/lib"},
        "run": """set -e
            touch deep/lib/new "$WORKSPACE_LIB/back/new" shared/deep/new missing
            echo more | tee settings null; cat read/file; echo DONE
        """,
        "verify": 'test -f "$WORKSPACE_LIB/new" -a -f deep/new -a deep/lib -ef "$WORKSPACE_LIB"',
    }
    outcome = project.run(json.dumps(CLAIMING | scenario))
    assert outcome.code == 0, outcome
    assert (state_of(yours / "lib"), state_of(yours / "ws/deep")) == before
    changed = sorted(warning.partition(" changed during")[0] for warning in outcome.test["warnings"])
    assert changed == [f"{yours}/{name}" for name in ("missing", "settings", "shared/deep/new")]
    job = Job(scenario=Scenario(scenario_dir=str(yours), workspace="ws", workspaces={"lib": "lib"}), folder="out")
    unpack(pack_inputs(inputs_of(job), "out")[0], project.path / "far")
    assert os.readlink(project.path / f"far{yours}/lib/back") == "../ws/deep"
