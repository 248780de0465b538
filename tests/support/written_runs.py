"""Runs that are written and not made, for the checks of `hunt`."""

from scrimmage.checks.hunt.baseline import Baseline
from scrimmage.checks.registry import all_rules
from scrimmage.history import FORMAT, History, Log, RunFolder

LIBRARY = "/env/lib/python3.11/site-packages/crew/loop.py"


class Run:
    def __init__(self, path, baseline=None):
        path.mkdir()
        self.log = Log(RunFolder(path))
        self.log.add("run.started", {"format": FORMAT})
        if baseline:
            self.log.add("observed.baseline", {"content": self.log.keep(Baseline.of(baseline))})

    def ask(self, agent, *texts, say=None, fault=None, tools=(), system=""):
        """The texts are the user's and the model's in turn. With no `say`, the request fails or stays open."""
        log = self.log
        messages = [{"role": ("user", "assistant")[place % 2], "text": text} for place, text in enumerate(texts)]
        data = {"call": 1, "conversation": log.keep_list(messages[:1]), "messages": log.keep_list(messages)}
        data["tools"] = log.keep([{"name": name} for name in tools])
        data["system"] = log.keep(system)
        self.last_request = log.add("model.requested", data, agent=agent).seq
        about = {"request": self.last_request, "call": 1}
        if fault:
            log.add("fault.injected", {"do": fault, "fault": 0, "status": 500, **about}, agent=agent)
        if say is not None:
            log.add("model.replied", {"reply": log.keep({"text": say}), "fault": fault, **about}, agent=agent)
        elif fault:
            log.add("model.failed", {"status": 500, "message": "it broke", "fault": fault, **about}, agent=agent)
        return self

    def end(self, code=0, stdout="", stderr=""):
        self.log.folder.log("main", "stdout").write_text(stdout)
        self.log.folder.log("main", "stderr").write_text(stderr)
        self.log.add("process.exited", {"name": "main", "exit_code": code, "stopped": False})
        self.log.add("run.finished", {"reason": "completed"})
        self.log.close()
        return History.load(self.log.folder)


def found(rule, history):
    verdict = all_rules()[rule](history)
    return (
        "{severity}: {cause}".format(**verdict.details).partition(", at ")[0]
        if verdict.outcome == "fail"
        else verdict.outcome
    )


def traceback(error, file="/app/team.py", function="step", source="go()"):
    return (
        'Traceback (most recent call last):\n  File "/app/team.py", line 9, in <module>\n    main()\n'
        f'  File "{file}", line 3, in {function}\n    {source}\n    ^^^^\n{error}\n'
    )
