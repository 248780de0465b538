"""Both faces, over real sockets."""

import asyncio
import json
import subprocess
import sys

import pytest

from scrimmage.history import History
from scrimmage.roster.board import Refused, Tool


def over_http(t, work):
    async def main():
        async with t.served() as client:
            return await work(client)

    return asyncio.run(main())


def test_fifty_clients_race_for_one_task_and_one_wins(table):
    everyone = asyncio.Barrier(50)
    t = table({"racer": {"count": 50}}, tasks={"prize": {}}, hold=lambda call: everyone.wait())

    async def race(client):
        claims = (
            client.post("/tools/claim_task", json={"task_id": "prize"}, headers=t.bearer(f"racer-{n + 1}"))
            for n in range(50)
        )
        return [response.status_code for response in await asyncio.gather(*claims)]

    statuses = over_http(t, race)
    assert sorted(statuses) == [200] + [409] * 49
    assert t.seen("task.started") == [(f"racer-{statuses.index(200) + 1}", "prize")]
    assert len(t.seen("action.refused")) == 49


def test_no_message_is_lost_among_concurrent_writers_and_a_reader(table):
    t = table({"writer": {"count": 10}, "reader": {}})
    got = []

    async def work(client):
        async def call(agent, tool, **args):
            return (await client.post(f"/tools/{tool}", json=args, headers=t.bearer(agent))).json()

        async def write(agent):
            for n in range(10):
                await call(agent, "send_message", text=f"@reader {n}")

        async def take():
            if messages := (await call("reader", "read_inbox"))["messages"]:
                got.extend((message["from"], message["text"]) for message in messages)
                await call("reader", "ack_inbox", until=messages[-1]["id"])

        writers = asyncio.gather(*(write(f"writer-{n + 1}") for n in range(10)))
        while not writers.done():
            await take()
        await take()

    over_http(t, work)
    for n in range(10):
        assert [text for sender, text in got if sender == f"writer-{n + 1}"] == [f"@reader {n}" for n in range(10)]
    stored = History.load(t.log.folder.path)
    assert len(stored.of("message.sent")) == len(stored.of("message.read")) == 100


def test_only_the_token_says_who_calls(table):
    t = table(tasks={"a": {}})

    async def work(client):
        as_bob = str(client.base_url).replace("/board", "/a/bob/board") + "tools/claim_task"
        responses = [
            await client.post("/tools/claim_task"),
            await client.post("/mcp", headers={"authorization": "Bearer wrong"}),
            await client.post(as_bob, headers=t.bearer("ann")),
            await client.post("/agents/bob/heartbeat", headers=t.bearer("ann")),
            await client.post("/tools/claim_task", json={"agent": "bob"}, headers=t.bearer("ann")),
            await client.post("/tools/claim_task?agent=bob", headers=t.bearer("ann")),
        ]
        return [response.status_code for response in responses]

    assert over_http(t, work) == [401, 401, 403, 403, 400, 200]
    assert t.seen("task.started") == [("ann", "a")]


def test_bad_requests_are_answered_and_crash_nothing(table):
    t = table()
    bodies = [b"{", b"[]", b"\xff\xfe\xfd", b"[" * 100_000, b'{"text": 7}', b'{"text": "\\ud800"}']

    async def work(client):
        post = lambda body: client.post("/tools/send_message", content=body, headers=t.bearer("ann"))  # noqa: E731
        assert [(await post(body)).status_code for body in bodies] == [400] * len(bodies)
        assert (await post('{"text": "é"}'.encode("utf-16"))).status_code == 200
        assert "GET /board/tools" in (await client.get("/tasks", headers=t.bearer("ann"))).text

    over_http(t, work)
    assert not t.crashes


def test_the_registry_keeps_a_hotpath_agent_until_it_is_unprotected_or_forced(table):
    t = table(tasks={"a": {}})

    async def work(client):
        assert (await client.get("/health")).json() == {"status": "ok"}
        assert (await client.post("/agents/register", json={"name": "x"}, headers=t.bearer("ann"))).status_code == 403
        client.headers.update(t.bearer("lead"))
        joined = (
            await client.post("/agents/register", json={"name": "cal", "role": "builder", "hotpath": True})
        ).json()
        cal = {"authorization": f"Bearer {joined['token']}"}
        assert (await client.post("/agents/register", json={"name": "cal"})).status_code == 409
        assert (await client.post("/agents/register", json={"name": "../up"})).status_code == 400
        assert (await client.post("/agents/cal/heartbeat", headers=cal)).status_code == 200
        await client.post("/tools/claim_task", headers=cal)
        assert (await client.delete("/agents/cal")).status_code == 409
        assert (await client.delete("/agents/cal?force=false")).status_code == 409
        assert (await client.get("/agents/cal")).json()["protected"] is True
        await client.post("/agents/cal/hotpath", json={"hotpath": False})
        assert (await client.delete("/agents/cal")).status_code == 200
        assert (await client.get("/agents/cal")).status_code == 404
        assert (await client.post("/tools/claim_task", headers=cal)).status_code == 409
        await client.post("/agents/bob/hotpath")
        assert (await client.delete("/agents/bob")).status_code == 409
        assert (await client.delete("/agents/bob?force=true")).status_code == 200
        assert [agent["name"] for agent in (await client.get("/agents")).json()["agents"]] == ["lead", "ann", "rita"]
        assert (await client.get("/stats")).json() == {
            "agents": 3,
            "active": 2,
            "messages": 0,
            "tasks": 1,
            "unfinished": 1,
        }

    over_http(t, work)
    assert t.seen("task.released") == [("cal", "a")]


def test_a_silent_agent_loses_its_task_and_may_come_back(table):
    t = table(tasks={"a": {}, "b": {}})
    t.ann("claim_task"), t.ann("heartbeat"), t.bob("claim_task")
    t.wait(50), t.ann("list_tasks"), t.wait(50)
    assert not t.seen("agent.left")
    t.wait(11)
    assert t.seen("agent.left", "task.released") == [("ann", None), ("ann", "a")]
    assert "call claim_task first" in t.refusal("ann", "submit_task", task_id="a")


def test_a_call_is_an_exchange_and_is_not_applied_while_it_is_held(table):
    held = []

    async def hold(call):
        held.append((call.agent, call.channel.name, call.number, call.action, len(t.seen("task.started"))))

    t = table(tasks={"a": {}}, hold=hold)

    async def work(client):
        for tool in ("heartbeat", "claim_task", "list_tasks"):
            await client.post(f"/tools/{tool}", headers=t.bearer("ann"))

    over_http(t, work)
    assert held == [("ann", "board", 1, "claim_task", 0), ("ann", "board", 2, "list_tasks", 1)]


def test_an_added_tool_may_wait_and_refuse(table):
    async def halve(agent: str, number: int):
        """Halves."""
        if number % 2:
            raise Refused("odd")
        return {agent: number // 2}

    t = table()
    t.board.add_tool(Tool.of(halve))

    async def work(client):
        client.headers.update(t.bearer("ann"))
        assert (await client.get("/tools")).json()["tools"][-1]["input_schema"]["required"] == ["number"]
        assert (await client.post("/tools/halve", json={"number": "8"})).json() == {"ann": 4}
        assert (await client.post("/tools/halve", json={"number": 7})).status_code == 409

    over_http(t, work)
    assert t.history.latest("action.refused").data["reason"] == "odd"


def test_the_official_mcp_client_works_the_board(table):
    import httpx2
    import jsonschema
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    t = table(tasks={"a": {}})

    async def work(client):
        async with (
            httpx2.AsyncClient(headers=t.bearer("ann"), trust_env=False, timeout=None) as http,
            Client(streamable_http_client(f"{client.base_url}mcp", http_client=http)) as mcp,
        ):
            tools = (await mcp.list_tools()).tools
            return tools, await mcp.call_tool("claim_task", {"task_id": "a"}), await mcp.call_tool("claim_done", {})

    tools, claimed, refused = over_http(t, work)
    assert [tool.name for tool in tools] == list(t.board.tools)
    for tool in tools:
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert tool.description and not any(key in json.dumps(tool.input_schema) for key in ("$ref", "anyOf"))
    assert json.loads(claimed.content[0].text)["owner"] == "ann" and not claimed.is_error
    assert refused.is_error and "may not call claim_done" in refused.content[0].text


@pytest.mark.parametrize("version", ["2025-06-18", "2025-11-25", None])
def test_older_mcp_clients_shake_hands_first(table, version):
    t = table(tasks={"a": {}})

    async def work(client):
        client.headers.update(t.bearer("bob") | {"accept": "application/json, text/event-stream"})

        def send(method, params, **id):
            return client.post("/mcp", json={"jsonrpc": "2.0", "method": method, "params": params, **id})

        hello = {
            "protocolVersion": version or "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "x", "version": "1"},
        }
        assert (await send("initialize", hello, id=1)).json()["result"]["protocolVersion"] == hello["protocolVersion"]
        client.headers.update({"mcp-protocol-version": version} if version else {})
        assert (await send("notifications/initialized", {})).status_code == 202
        assert (await client.get("/mcp")).status_code == 405
        assert (
            await client.post("/mcp", content=b"{", headers={"content-type": "application/json"})
        ).status_code == 400
        assert not (await send("tools/call", {"name": "claim_task"}, id=2)).json()["result"]["isError"]

    over_http(t, work)
    assert t.seen("task.started") == [("bob", "a")] and not t.crashes


def test_the_board_does_without_the_mcp_sdk():
    code = "import sys, scrimmage.roster.board.http, scrimmage.roster.roster; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
