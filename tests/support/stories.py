"""Stored runs whose every event is fixed, so that a test of the viewer knows what must be on the page."""

from functools import partial
from itertools import count

from scrimmage.history import FORMAT, Failure, Log, Result, RunFolder
from scrimmage.proposals.query import run_id
from scrimmage.proposals.raising import Flagger
from scrimmage.terminals.casts import cast_file, frame, header
from scrimmage.text.encoding import encode
from scrimmage.wire.model import Message, Reply
from tests.support.flags import tool


class Story:
    """Its clock moves a second for each event, so event N happens at N seconds."""

    def __init__(self, folder, name, seed=1, **info):
        self.name, self.seed, self.folder = name, seed, RunFolder(folder / f"{name.encode().hex()[:40]}-{seed}")
        self.folder.path.mkdir(parents=True)
        self._numbers = count(1)
        self.log = Log(self.folder)
        self.log.now = lambda: self.log.seq
        self.add("run.started", format=FORMAT, test_id=name, name=name, mode="script", seed=seed, **info)
        self.id = run_id(self.folder)

    def add(self, type, agent=None, task=None, /, **data):
        return self.log.add(type, data, agent=agent, task=task).seq

    def call(self, agent, texts, reply):
        """`texts` alternate between the user and the model."""
        messages = [Message(("user", "assistant")[place % 2], text) for place, text in enumerate(texts)]
        stored = {"system": self.log.keep(f"You are {agent}."), "messages": self.log.keep_list(messages)}
        request = self.add("model.requested", agent, call=1, model="gpt-4o", text=texts[-1][:20], **stored)
        self.add("model.replied", agent, request=request, call=1, text=reply[:20], reply=self.log.keep(Reply(reply)))
        return request

    def ask(self, agent, messages, reply, system=None):
        """As the gateway logs it, with the results that the request brings and the calls that the reply makes."""
        write = partial(self.log.add, source="gateway", agent=agent)
        if messages[-1].role == "tool":
            write("tool.returned", {"tool": "shell", "id": messages[-1].call_id, "result": messages[-1].text[:2000]})
        text = [message.text for message in messages if message.role == "user"][-1]
        stored = {"system": self.log.keep(system or f"You are {agent}."), "messages": self.log.keep_list(messages)}
        number = next(self._numbers)
        request = write("model.requested", {"call": number, "model": "gpt-4o", "text": text[:200], **stored}).seq
        answer = {"request": request, "call": number, "text": reply.text[:200], "reply": self.log.keep(reply)}
        write("model.replied", answer)
        for call in reply.calls:
            write("tool.called", {"tool": call.name, "id": call.id, "args": call.args, "request": request})

    def flag(self, agent, **changes):
        Flagger(self.log).call(agent, tool(**changes))
        return self.log.seq

    def record(self, agent, *frames):
        (file := cast_file(self.folder, agent)).parent.mkdir(exist_ok=True)
        file.write_bytes(header(agent, 0) + b"".join(frame(t, text.replace("\n", "\r\n")) for t, text in frames))

    def finish(self, *failures, **result):
        """A failure is (check, message, events)."""
        self.add("run.finished", reason="completed")
        self.log.close()
        fields = {"status": "FAIL" if failures else "PASS", "failures": [Failure(*one) for one in failures]} | result
        self.folder.result.write_bytes(encode(Result(test_id=self.name, name=self.name, seed=self.seed, **fields)))
        return self
