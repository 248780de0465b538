"""A stored run with HTTP and MCP calls of every outcome, in which a buyer pays twice."""

from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.history.payloads.outside import HttpFailed, HttpReplied, HttpRequested, McpCalled, McpReturned
from tests.support.stories import Story

PAY = {"method": "POST", "host": "pay.test", "path": "/charges"}
SEARCH = {"method": "GET", "host": "search.test", "path": "/find"}
READ = {"server": "files", "tool": "read_file"}


def checkout(folder, seed=1, page="A long page"):
    """With each seed it has other request ids. `page` ends what the MCP server returns."""
    story = Story(folder, "checkout", seed)

    def call(agent, kind, **fields):
        story.log.write(kind(call=1, text="", **fields), source="outside", agent=agent)

    def end(agent, kind, request, **fields):
        story.log.write(kind(request=request, latency_ms=1, **fields), source="outside", agent=agent)

    def fault(agent, do, request):
        story.log.write(FaultInjected(do, 0, [agent] if agent else [], request=request), source="chaos", agent=agent)

    charge = {**PAY, "url": "https://pay.test/charges", "body": {"cents": 500}, "headers": {"x-id": f"id-{seed}"}}
    search = {**SEARCH, "url": "http://search.test:8080/find", "query": {"q": "tea"}}
    story.add("tool.called", "buyer", tool="pay", id="a", args={})  # 2
    call("buyer", HttpRequested, **charge, cause=2)  # 3
    fault("buyer", "lost_reply", 3)
    end("buyer", HttpFailed, 3, **PAY, message="dropped", answered_by="scenario", fault="lost_reply")  # 5
    call("buyer", HttpRequested, **charge, cause=2)  # 6
    end("buyer", HttpReplied, 6, **PAY, status=201, size=12, body={"id": "c2"}, answered_by="scenario")
    story.add("tool.called", "scout", tool="look", id="b", args={})  # 8
    call(None, HttpRequested, **search, candidates=[2, 8])  # 9
    fault(None, "http", 9)
    end(None, HttpReplied, 9, **SEARCH, status=503, size=0, fault="http")  # 11
    story.add("tool.returned", "buyer", tool="pay", id="a", result="paid")
    call("scout", McpCalled, **READ, args={"path": "a.txt"}, cause=8)  # 13
    whole = story.log.keep("word " * 5000 + page)
    end("scout", McpReturned, 13, **READ, result="word word", is_error=False, content=whole, answered_by="server")
    story.add("tool.returned", "scout", tool="look", id="b", result="seen")  # 15
    call(None, HttpRequested, **search)  # 16, which never ends
    return story.finish(("at_most_once", "it paid twice", [3, 6]), dir=str(story.folder.path))
