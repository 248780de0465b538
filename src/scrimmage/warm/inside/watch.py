"""Watches the imports of a warm parent. What they read becomes a condition, and what they do an effect or a refusal."""

from __future__ import annotations

import os
import sys
from functools import partial
from types import CodeType

from . import facts, generators
from .facts import Fact
from .files import Files
from .output import Output
from .settings import filters
from .steps import Step, Unfit
from .variables import watch_arguments, watch_variables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from typing import Any

    from .places import Places

_REFUSED = {
    **dict.fromkeys(["socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo"], "uses the network"),
    **dict.fromkeys(["subprocess.Popen", "os.system", "os.posix_spawn", "os.exec", "os.fork"], "starts a program"),
    **dict.fromkeys(["os.symlink", "os.link"], "makes a link"),
    **dict.fromkeys(["sys.settrace", "sys.setprofile"], "traces the program"),
    "os.chdir": "changes the working directory",
    "builtins.input": "reads the input",
}
_WRITES = {"os.remove": 1, "os.rmdir": 1, "os.chmod": 1, "os.truncate": 1, "os.rename": 2, "sqlite3.connect": 1}
"""By audit event, how many of its arguments are paths."""
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT


class Watch:
    def __init__(self, places: Places, left_out: Collection[str], per_run: Collection[str]) -> None:
        self._places = places
        self._left_out = left_out
        self._per_run = per_run
        self._output = Output()
        self._loading: list[Any] = []
        self._restore: list[Callable[[], object]] = []
        self.is_on = False
        self.installed_files: set[str] = set()
        self.generators: list[Any] = []
        """Those that were seeded from the system."""
        self.step = Step(0, "", False)
        sys.addaudithook(self._audit)

    @property
    def package(self) -> str:
        """The one that is being imported just now. The standard library acts for whoever imports it."""
        packages = self._packages()
        return packages[-1] if packages else ""

    def observe(self, step: Step, work: Callable[[], object]) -> list[CodeType]:
        """Returns the code that ran. Afterwards, `refusals` has the packages that cannot be imported ahead of time."""
        self.step = step
        self.refusals: dict[str, str] = {}
        self._read: set[object] = set()
        self._codes: list[CodeType] = []
        self._sought: set[str] = set()
        self._filters = filters()[:]
        self._files = Files(step, self._places.root, self._places.is_installed)
        self._held = _held()
        self._pids: list[tuple[list[int], list[str]]] = []
        self.logged: dict[tuple[str, int], str] = {}
        self._variables_set: Fact | None = Fact(facts.variables_set, None, "")
        self._holders: dict[str, list[str]] = {}
        self._states = generators.states()
        for reader in (facts.import_path, facts.import_hooks, facts.warning_filters):
            step.facts.append(Fact(reader, None, ""))
        self._begin()
        failure = None
        try:
            work()
        except Unfit:
            pass
        except BaseException as error:
            failure = error
        finally:
            self._end()
        self._output.record(step)
        self._files.record()
        # A run tries an optional import again by itself, so that must not have done anything yet.
        if failure and (step.redo or not isinstance(failure, ImportError)):
            self._note_refusal(f"raises {failure!r:.200}", [])
        self.installed_files |= self._files.installed_files
        for folder in sys.path:
            if not self._places.is_installed(folder):
                step.facts.append(Fact(facts.shadows, (folder, self._sought), ""))
        self._refuse_what_is_held()
        return self._codes

    def read(self, reader: Callable[[Any], object], subject: object) -> None:
        if (reader, subject) not in self._read:
            self._read.add((reader, subject))
            self.step.facts.append(self._unseen(Fact, reader, subject, self.package))

    def refuse(self, reason: str, package: str | None = None) -> None:
        self._note_refusal(reason, self._packages() if package is None else [package])
        if self._loading:
            raise Unfit(self.package, reason)

    def before(self, function: Callable[..., Any], notice: Callable[..., object]) -> Callable[..., Any]:
        """A stand-in that tells `notice` of each call. A package may keep it, so later it just passes calls on."""

        def noticed(*arguments: Any, **options: Any) -> Any:
            if self.is_on:
                self._unseen(notice, *arguments)
            return function(*arguments, **options)

        return noticed

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        self._sought.add(name)

    def _unseen(self, function: Callable[..., Any], *arguments: Any) -> Any:
        was_on = self.is_on
        self.is_on = False
        try:
            return function(*arguments)
        finally:
            self.is_on = was_on

    def _packages(self) -> list[str]:
        """Those whose import is under way, from the outermost."""
        specs = [spec for spec in self._loading if not self._places.is_standard(spec.origin)]
        return [spec.name.partition(".")[0] for spec in specs]

    def _note_refusal(self, reason: str, packages: list[str]) -> None:
        """Whoever imports such a package shares its fate, with no reason of its own."""
        *importers, package = packages or [self.step.name.partition(".")[0]]
        self.refusals.setdefault(package, reason)
        for importer in importers:
            self.refusals.setdefault(importer, "")

    def _begin(self) -> None:
        sys.meta_path.insert(0, self)
        self._restore = [partial(sys.meta_path.remove, self)]
        self._restore += [watch_variables(self, self._per_run), watch_arguments(self)]
        importlib = sys.modules["_frozen_importlib"]
        self._replace(importlib, "_load_unlocked", self._loader(importlib._load_unlocked))
        for name in ("stat", "lstat", "access"):
            self._watch_os(name, lambda path=0, *_: self._files.read(facts.status, path, self.package))
        self._watch_os("getcwd", lambda: self.read(facts.directory, None))
        self._replace(os, "getpid", partial(self._pid, os.getpid))
        for name, module in list(sys.modules.items()):
            self._watch_module(name, module)
        self.is_on = True

    def _end(self) -> None:
        self.is_on = False
        while self._restore:
            self._restore.pop()()

    def _replace(self, owner: Any, name: str, stand_in: object) -> None:
        original = getattr(owner, name)
        setattr(owner, name, stand_in)

        def restore() -> None:
            if getattr(owner, name) is stand_in:  # Or else the import has put in its own.
                setattr(owner, name, original)

        self._restore.append(restore)

    def _watch_os(self, name: str, notice: Callable[..., object]) -> None:
        original = getattr(os, name)
        stand_in = _Function(self.before(original, notice), original)
        self._replace(os, name, stand_in)

    def _watch_module(self, name: str, module: Any) -> None:
        if name == "atexit":
            self._replace(module, "register", partial(self._at_exit, module.register))
            self._replace(module, "unregister", self.before(module.unregister, self._not_at_exit))
        elif name == "warnings":
            self._replace(module, "_showwarnmsg_impl", partial(self._on_warning, module._showwarnmsg_impl))
        elif name == "logging":
            self._replace(module.Logger, "isEnabledFor", self.before(module.Logger.isEnabledFor, self._on_log))
        elif name == "random":
            self._replace(module.Random, "seed", self.before(module.Random.seed, self._on_seed))
        if name in generators.GLOBAL:
            self._replace(module, "seed", self.before(module.seed, lambda *_: self.refuse(f"calls {name}.seed")))

    def _loader(self, load: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def load_watched(spec: Any) -> Any:
            self._unseen(self._admit, spec)
            self._loading.append(spec)
            try:
                module = load(spec)
                self._unseen(self._on_loaded, spec, module)
                return module
            finally:
                self._loading.pop()

        # A warning that names the importer passes over frames with this file name.
        load_watched.__code__ = load_watched.__code__.replace(co_filename="<frozen importlib._bootstrap>")
        return load_watched

    def _admit(self, spec: Any) -> None:
        package = spec.name.partition(".")[0]
        if package in self._left_out:
            self.refuse("")
            raise Unfit(package, "")
        if not self._places.holds(spec):
            if self._packages():
                self.refuse(f"imports your own module {spec.name}")
            self._note_refusal("", [package])
            raise Unfit(package, "")
        if spec.has_location:
            self.installed_files.update([spec.origin, os.path.dirname(spec.origin)])

    def _on_loaded(self, spec: Any, module: Any) -> None:
        self._watch_module(spec.name, module)
        if self._places.is_standard(spec.origin):
            return
        if self._variables_set and str(spec.origin).endswith(".so"):
            self._variables_set.package = self.package
            self.step.facts.append(self._variables_set)
            self._variables_set = None
        for thing in _held() - self._held:
            self._holders.setdefault(thing, self._packages())
        states = generators.states()
        for name, state in self._states.items():
            if states.get(name) != state:
                self.read(generators.is_used, name)
        self._states = states

    def _refuse_what_is_held(self) -> None:
        """A fork has no thread but one, and would share an open file's position with all the others."""
        if _held() - self._held:
            if (pid := os.fork()) == 0:  # Some libraries stop their threads at a fork, and start them again at need.
                os._exit(0)
            os.waitpid(pid, 0)
        for thing in _held() - self._held:
            reason = "starts a thread" if thing.startswith("thread") else "keeps a file or a socket open"
            self._note_refusal(reason, self._holders.get(thing, []))
        for box, packages in self._pids:
            if sys.getrefcount(box[0]) > 2:  # The box's, and the argument.
                self._note_refusal("keeps the id of its process", packages)

    def _audit(self, event: str, arguments: Any) -> None:
        if self.is_on and event not in ("object.__getattr__", "builtins.id", "sys._getframe"):
            self._unseen(self._on_event, event, arguments, sys._getframe(1).f_code.co_filename)

    def _on_event(self, event: str, arguments: Any, caller: str) -> None:
        if event == "exec" and type(arguments[0]) is CodeType:
            self._codes.append(arguments[0])
        elif event in _REFUSED:
            self.refuse(_REFUSED[event])
        elif "importlib" not in caller:  # What it looks at is checked as part of the import path.
            try:
                self._on_file(event, arguments)
            except Unfit as unfit:
                self.refuse(unfit.reason)

    def _on_file(self, event: str, arguments: Any) -> None:
        if event == "open" and not arguments[2] & _WRITING:
            self._files.read(facts.content, arguments[0], self.package)
        elif event in ("os.listdir", "os.scandir"):
            self._files.read(facts.listing, arguments[0], self.package)
        elif event == "os.mkdir":
            self._files.make_folder(arguments[0], self.package)
        elif event == "open" or event in _WRITES:
            for path in arguments[: _WRITES.get(event, 1)]:
                if path != ":memory:":
                    self._files.write(path, self.package)

    def _pid(self, getpid: Callable[[], int]) -> int:
        pid = getpid()
        # The standard library keeps it only to notice a fork.
        if self.is_on and not self._places.is_standard(self._unseen(sys._getframe, 2).f_code.co_filename):
            self._pids.append(([pid], self._packages()))
        return pid

    def _on_seed(self, generator: object, seed: object = None, *_: object) -> None:
        self.generators[:] = [other for other in self.generators if other is not generator]
        if seed is None:
            self.generators.append(generator)

    def _on_log(self, logger: Any, level: int) -> None:
        self.logged.setdefault((logger.name, level), self.package)

    def _on_warning(self, show: Callable[[Any], None], warning: Any) -> None:
        if self.is_on:
            self._unseen(self._output.record_warning, self.step, warning, self._filters)
        else:
            show(warning)

    def _at_exit(self, register: Callable[..., Any], function: Any, /, *arguments: Any, **options: Any) -> Any:
        if not self.is_on:
            return register(function, *arguments, **options)
        self.step.redo.append(partial(register, function, *arguments, **options))
        return function

    def _not_at_exit(self, function: object) -> None:
        self.step.redo.append(lambda: sys.modules["atexit"].unregister(function))


class _Function:
    """Passes for a built-in function: it does not become a method, and is in `os.supports_fd` if that is."""

    def __init__(self, call: Callable[..., Any], original: Callable[..., Any]) -> None:
        self._call = call
        self._original = original

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._call(*arguments, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)

    def __eq__(self, other: object) -> bool:
        return self._original == other

    def __hash__(self) -> int:
        return hash(self._original)


def _held() -> set[str]:
    threads = {f"thread {name}" for name in os.listdir("/proc/self/task")}
    return threads | {name for name in os.listdir("/proc/self/fd") if os.path.lexists(f"/proc/self/fd/{name}")}
