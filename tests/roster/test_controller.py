import asyncio

from scrimmage.roster.backends import AgentDied, Backend, StartFailed, TurnFailed
from scrimmage.roster.controller import Controller

PAIR = {"ann": {"backend": "builtin"}, "bob": {"backend": "builtin"}}


class Fake(Backend):
    def __init__(self, behave=None, boot=None):
        super().__init__()
        self.behave, self.boot, self.prompts, self.stopped = behave, boot, [], False

    async def start(self):
        if self.boot:
            await self.boot()

    async def turn(self, prompt):
        self.prompts.append(prompt)
        if self.behave:
            await self.behave(self)
        return "ok"

    async def stop(self):
        self.stopped = True


def control(t, backends, then, scale=1):
    """Starts the team, awaits `then`, and returns the stall, or "aborted"."""
    aborted = []

    async def main():
        controller = Controller(
            t.board, t.log, lambda m: backends.setdefault(m.name, Fake()), lambda: aborted.append(1), time_scale=scale
        )
        await controller.start()
        if not aborted:
            t.board.dispatch.open(None)
            await then(controller)
        await controller.stop()
        return "aborted" if aborted else controller.stall()

    return asyncio.run(main())


def mailing(t, *texts):
    async def then(controller):
        for text in texts:
            t.main("send_message", text=text)
        await controller.idle()

    return then


def failing(times):
    async def behave(backend):
        if len(backend.prompts) <= times:
            raise TurnFailed("ann: the model said 500")

    return behave


def test_mail_wakes_an_agent_whose_reply_over_mcp_wakes_the_next(table):
    t = table(PAIR)

    async def reply(backend):
        assert not t.seen("message.read")
        call = {"name": "send_message", "arguments": {"text": "@bob your turn"}}
        async with t.served() as client:
            await client.post(
                "/mcp",
                json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
                headers=t.bearer("ann") | {"accept": "application/json, text/event-stream"},
            )

    backends = {"ann": Fake(reply)}
    assert control(t, backends, mailing(t, "@ann go")) is None
    assert backends["ann"].prompts == ["Message from main:\n@ann go"]
    assert backends["bob"].prompts == ["Message from ann:\n@bob your turn"]
    assert sorted(t.seen("message.read")) == [("ann", None), ("bob", None)]


def test_a_failed_turn_is_tried_again_before_the_next_message(table):
    t, ann = table(PAIR), Fake(failing(2))
    assert control(t, {"ann": ann}, mailing(t, "@ann 1", "@ann 2")) is None
    assert [prompt[-1] for prompt in ann.prompts] == ["1", "1", "1", "2"]
    assert t.inbox("ann") == []


def test_after_three_failures_the_message_is_kept_and_the_team_is_stalled(table):
    t, ann = table(PAIR), Fake(failing(9))
    stall = control(t, {"ann": ann}, mailing(t, "@ann go"))
    assert stall.endswith("ann never dealt with message 1. ann failed 3 times running: the model said 500")
    assert (len(ann.prompts), t.inbox("ann"), t.seen("message.read")) == (3, ["@ann go"], [])


def test_a_dead_agents_task_goes_to_another(table):
    t = table(PAIR, tasks={"a": {}})

    async def die(backend):
        t.ann("claim_task")
        raise AgentDied("ann died")

    async def build(backend):
        t.build("bob", "a")

    assert control(t, {"ann": Fake(die), "bob": Fake(build)}, mailing(t)) is None
    assert t.seen("task.released", "task.completed") == [("ann", "a"), ("bob", "a")]


def test_a_stall_says_when_nobody_could_do_the_work(table):
    t = table({"planner": {"backend": "builtin"}}, tasks={"a": {}})
    assert control(t, {}, mailing(t)).endswith("a is pending; no agent on the team may call submit_task")


def test_an_agent_that_dies_between_turns_leaves(table):
    t, ann = table(PAIR), Fake()

    async def kill(controller):
        await controller.idle()
        ann.died.set()
        while not ann.stopped:
            await asyncio.sleep(0)

    control(t, {"ann": ann}, kill)
    assert t.seen("agent.left") == [("ann", None)]


def test_stopping_in_a_turn_acknowledges_nothing(table):
    t, working = table(PAIR), asyncio.Event()

    async def hang(backend):
        working.set()
        await asyncio.Event().wait()

    async def then(controller):
        t.main("send_message", text="@ann go")
        await working.wait()

    backends = {"ann": Fake(hang)}
    control(t, backends, then)
    assert t.inbox("ann") == ["@ann go"] and all(backend.stopped for backend in backends.values())


def test_an_agent_that_agrees_to_leave_finishes_its_turn(table):
    t = table(PAIR)

    async def leave(backend):
        t.ann("leave_team")
        await asyncio.sleep(0)

    assert control(t, {"ann": Fake(leave)}, mailing(t, "@ann shut down")) is None
    assert [event.type for event in t.history.of("agent.left", "message.read")] == ["agent.left", "message.read"]


def test_a_start_that_fails_or_hangs_aborts_the_run(table):
    async def refuse():
        raise StartFailed("ann cannot start: no such model")

    for boot, scale, message in [
        (refuse, 1, "no such model"),
        (asyncio.Event().wait, 0.001, "not ready within 0.06 s"),
    ]:
        t = table(PAIR)
        assert control(t, {"ann": Fake(boot=boot)}, None, scale) == "aborted"
        [failure] = t.history.of("observed.failure")
        assert failure.data["check"] == "setup" and message in failure.data["message"]
