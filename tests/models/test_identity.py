import pytest

from tests.support.gateway import serving

AGENTS = """
builder-1: {match: You are builder-1}
builder-10: {match: You are builder-10}
numbered: {match: {regex: 'Worker \\d+'}}
cheap: {match: {model: mini}}
searcher: {match: {tools: [search, fetch]}}
tagged: {match: {header: {X-Agent: {exact: t}}}}
big: {match: {contains: You are builder-1, model: opus}}
left: {match: twin-a}
right: {match: twin-b}
"""


def system(text):
    return {"role": "system", "content": text}


def tools(*names):
    return [{"type": "function", "function": {"name": name}} for name in names]


@pytest.mark.parametrize(
    ("messages", "options", "agent"),
    [
        ([system("You are builder-1."), "x"], {}, "builder-1"),
        ([system("You are builder-10."), "x"], {}, "builder-10"),
        ([system("You are builder-1."), "x"], {"model": "opus"}, "big"),
        ([system("You are builder-1."), "x"], {"agent": "by%20url"}, "by url"),
        ([system("Intro"), {"role": "developer", "content": [{"text": "Worker 7"}]}, "x"], {}, "numbered"),
        (["x", system("You are builder-10.")], {}, "builder-10"),
        (["You are builder-1."], {}, "main"),
        (["x"], {"model": "gpt-mini"}, "cheap"),
        (["x"], {"tools": tools("fetch", "search", "more")}, "searcher"),
        (["x"], {"tools": tools("fetch")}, "main"),
        (["x"], {"headers": {"x-agent": "t"}}, "tagged"),
    ],
)
def test_who_is_asking(tmp_path, messages, options, agent):
    with serving(tmp_path, '"*": hello', AGENTS) as gateway:
        assert gateway.say(*messages, **options) == "hello"
        assert gateway.history.latest("model.requested").agent == agent


def test_a_tie_is_an_error(tmp_path):
    with serving(tmp_path, '"*": hello', AGENTS) as gateway:
        assert "fits left and right equally" in gateway.chat(system("twin-a twin-b"), "x")["message"]
        assert [failure["check"] for failure in gateway.data("observed.failure")] == ["agents"]


def test_a_script_for_a_counted_agent_serves_its_members(tmp_path):
    with serving(tmp_path, "builder: hello", "builder: {count: 2}") as gateway:
        assert gateway.say("x", agent="builder-2") == "hello"
