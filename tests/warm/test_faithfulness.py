"""Whatever a package does at its import, a warm run goes as a cold one does, or it says why it was not warm."""

import pytest

NOISY = """
import atexit, logging, os, signal, sys, warnings
import base

print("to stdout")
warnings.warn("old", DeprecationWarning, stacklevel=2)
warnings.warn("ignored by the program")
print("to stderr", file=sys.stderr)
os.environ.setdefault("SET_BY_IMPORT", os.environ["SET_BY_PROGRAM"])
atexit.register(print, "the package's exit")
signal.signal(signal.SIGUSR1, lambda *_: print("the package's handler"))
log = logging.getLogger("noisy")
log.addHandler(logging.StreamHandler())
log.setLevel(logging.INFO)
base.greet = lambda: "patched"
base.Thing.name = lambda self: "patched"
kept = []

def fail():
    raise ValueError("from the package")
"""
BASE = """
def greet():
    return "plain"

class Thing:
    def name(self):
        return "plain"
"""
WATCHFUL = """
import atexit, importlib.util, logging, os, signal, sys, threading, time, warnings
import base, space.part

def show():
    print("noisy" in sys.modules, os.environ.get("SET_BY_IMPORT"), base.greet(), base.Thing().name())
    print(signal.getsignal(signal.SIGUSR1) == signal.SIG_DFL, logging.getLogger("noisy").level)

class Last:
    def __del__(self, write=os.write):
        write(1, b"finalized")

atexit.register(print, "the program's exit")
warnings.filterwarnings("ignore", "ignored")
logging.getLogger("noisy").setLevel(logging.ERROR)
os.environ["SET_BY_PROGRAM"] = "value"
print(importlib.util.find_spec("noisy").origin, sorted(globals()), sys.modules["__main__"].__file__)
show()
import noisy
show()
noisy.log.info("logged")
signal.raise_signal(signal.SIGUSR1)
last = Last()
noisy.kept.append(open(2, "w", closefd=False))
threading.Thread(target=lambda: (threading.main_thread().join(), print("a late thread"))).start()
noisy.fail()
"""


def test_all_that_an_import_does_happens_when_the_program_imports(team):
    team.install(noisy=NOISY, base=BASE, space__part="")
    runs = team.run_like_cold(WATCHFUL, expected={"exit_code": 1})
    assert (runs.warm, runs.warnings) == ([False, False, True], []), runs
    stdout, stderr, _ = runs.ends[2]
    assert "False None plain plain" in stdout and "True value patched patched" in stdout
    assert stdout.endswith("a late thread\nthe package's exit\nthe program's exit\nfinalized")
    assert "DeprecationWarning: old" in stderr and stderr.endswith("ValueError: from the package\n")


UNFIT = {
    "counter": ("VALUE = os.environ['SCRIMMAGE_SEED']", "reads the variable SCRIMMAGE_SEED"),
    "copier": ("ALL = dict(os.environ); VALUE = 0", "keeps a copy of all variables"),
    "threaded": ("threading.Thread(target=threading.Event().wait, daemon=True).start(); VALUE = 0", "starts a thread"),
    "holder": ("FILE = open(os.__file__); VALUE = FILE.read(9)", "keeps a file or a socket open"),
    "caller": ("VALUE = socket.socket().connect_ex(('127.0.0.1', 1))", "uses the network"),
    "starter": ("VALUE = os.system('echo started')", "starts a program"),
    "writer": ("VALUE = open(os.environ['SCENARIO_DIR'] + '/log', 'a').write('x')", "outside the run's own folders"),
    "plugged": ("import mine; VALUE = mine.VALUE", "imports your own module mine"),
    "seeder": ("random.seed(1); VALUE = 0", "calls random.seed"),
    "owner": ("PID = os.getpid(); VALUE = 0", "keeps the id of its process"),
}


def test_only_the_packages_that_cannot_be_imported_ahead_are_left_out(team):
    head = "import os, random, socket, threading, sound\n"
    team.install(**{name: head + text for name, (text, _) in UNFIT.items()})
    renews = (
        "import os\nPID = [os.getpid()]\nos.register_at_fork(after_in_child=lambda: PID.__setitem__(0, os.getpid()))"
    )
    team.install(
        sound=f"import time\nAT = time.time()\nRANKS = list(range(70_000))\n{renews}",
        above="import counter\nVALUE = counter.VALUE",
    )
    team.project.write("mine.py", "import os\nVALUE = os.environ['SCRIMMAGE_SEED']")
    names = ", ".join([*UNFIT, "above"])
    program = f"""
        import {names}, os, random, sound, threading
        print([module.VALUE for module in ({names})], threading.active_count(), random.random())
        print(owner.PID == os.getpid(), sound.PID == [os.getpid()], copier.ALL["SCRIMMAGE_SEED"])
        open(os.environ["SCENARIO_DIR"] + "/times", "a").write(f"{{sound.AT}} ")
    """
    runs = team.run_like_cold(program)
    assert runs.warm == [False, True, True], runs
    assert len(runs.warnings) == len(UNFIT), runs
    for name, (_, reason) in UNFIT.items():
        assert any(f"imports {name} itself" in warning and reason in warning for warning in runs.warnings), runs
    assert len(set((team.project.path / "times").read_text().split()[:3])) == 2
    assert (team.project.path / "log").read_text() == "x" * 6


THIRD = "if os.environ['SCRIMMAGE_SEED'] == '3': "
DIFFERENCES = {
    "variable": ("VALUE = os.getenv('MODE')", "os.environ['MODE'] = 'other'", "reads the variable MODE"),
    "all variables": ("VALUE = 'MODE' in list(os.environ)", "os.environ['MODE'] = '1'", "among them MODE"),
    "file": ("VALUE = os.path.exists('settings')", "open('settings', 'w').close()", "settings"),
    "arguments": ("VALUE = sys.argv[1:]", "sys.argv.append('-v')", "reads sys.argv"),
    "patch": ("from time import sleep as VALUE", "time.sleep = 'patched'", "may use time.sleep"),
    "setting": ("import base; VALUE = base.LEVEL", "base.LEVEL = 2", "may use base.LEVEL"),
    "swapped module": ("import base; VALUE = base.__name__", "sys.modules['base'] = os", "sys.modules['base']"),
    "loaded module": ("VALUE = 'mine' in sys.modules", "import mine", "sys.modules['mine']"),
    "shadow": ("import inner; VALUE = inner.VALUE", "open('inner.py', 'w').write('VALUE = 2')", "hold inner.py"),
    "logging": ("import logging; VALUE = logging.getLogger('x').info('hi')", "logging.basicConfig(level=1)", "logging"),
}


QUICK = ("variable", "patch")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in DIFFERENCES]
)
def test_a_run_in_which_an_import_would_go_otherwise_is_made_cold(team, name):
    library, change, reason = DIFFERENCES[name]
    team.install(base="LEVEL = 1", inner="VALUE = 1", library=f"import os, sys\n{library}")
    team.project.write("mine.py", "")
    lines = ["import logging, os, sys, time, base", "sys.path.insert(0, os.getcwd())", THIRD + change]
    runs = team.run("\n".join([*lines, "import library", "print(library.VALUE)"]), repeat=4)
    assert runs.warm == [False, True, False, True], runs
    assert runs.ends[0] == runs.ends[1] == runs.ends[3] != runs.ends[2]
    [warning] = runs.warnings
    assert "imports library itself" in warning and reason in warning


@pytest.mark.slow
def test_a_package_that_only_some_runs_import_is_left_out(team):
    team.install(base="PLUGINS = []", plugin="import base\nbase.PLUGINS.append(1)")
    program = "import base, os\nif os.environ['SCRIMMAGE_SEED'] == '1': import plugin\nprint(base.PLUGINS)"
    runs = team.run(program)
    assert (runs.warm, runs.printed()) == ([False, False, True], ["[1]\n", "[]\n", "[]\n"]), runs
    assert "some runs only" in runs.warnings[0]


@pytest.mark.slow
def test_a_package_that_takes_the_gateways_address_apart_runs_cold(team):
    team.install(client="import os\nPORT = int(os.environ['SCRIMMAGE_URL'].split(':')[2].split('/')[0])")
    runs = team.run("import client, os\nassert f':{client.PORT}/' in os.environ['SCRIMMAGE_URL']")
    assert (runs.outcome.code, runs.warm) == (0, [False] * 3), runs
    assert "port" in runs.warnings[0]


@pytest.mark.slow
def test_threads_that_import_at_once_load_nothing_twice(team):
    names = [f"part{number}" for number in range(8)]
    team.install(**{f"whole__{name}": "print('loaded')" for name in names})
    team.install(whole__all=f"from whole import {', '.join(names)}")
    program = f"""
        import importlib, os, sys, threading, whole
        if os.environ["SCRIMMAGE_SEED"] == "1":
            import whole.all
        sys.setswitchinterval(1e-6)
        for name in {["all", *names]}:
            threading.Thread(target=importlib.import_module, args=[f"whole.{{name}}"]).start()
    """
    runs = team.run(program)
    assert (runs.warm, runs.warnings, runs.printed()) == ([False, True, True], [], ["loaded\n" * 8] * 3), runs


def test_code_that_changes_between_runs_is_read_again(team):
    editable = team.project.write("../editable/edited.py", "VALUE = 0")
    (team.packages / "editable.pth").write_text(str(editable.parent))
    team.install(library="VALUE = 0")
    team.project.write("mine.py", "VALUE = 0")
    program = """
        import edited, library, mine, os
        print(edited.VALUE, mine.VALUE, library.VALUE)
        seed = int(os.environ["SCRIMMAGE_SEED"])
        for module in [edited, mine, library][: 3 if seed == 3 else 2]:
            open(module.__file__, "w").write(f"VALUE = {seed}" + " " * seed)
    """
    runs = team.run(program, repeat=5)
    assert runs.printed() == ["0 0 0\n", "1 1 0\n", "2 2 0\n", "3 3 3\n", "4 4 3\n"], runs
    assert runs.warm == [False, True, True, False, True]
    assert "changed on disk" in runs.warnings[0]
