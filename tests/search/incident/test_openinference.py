"""Real frameworks with their real instrumentations, from the exported trace to a passing test."""

import json
import sys

import pytest

from scrimmage.history.views import tool_calls
from tests.support import need
from tests.support.installed import python_with

TRACING = '''
import json, os, urllib.request
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=open(os.getenv("TRACE", os.devnull), "w"))))
SCOUT, WRITER, WISH = "You are the scout.", "You are the writer.", "A day in Oslo, please."

def weather(city: str) -> str:
    """The weather in a city.

    Args:
        city: its name
    """
    now = json.load(urllib.request.urlopen(f"https://weather.test/now?city={city}"))["now"]
    return f"{now['degrees']} C, {now['sky']}"
'''
AGENTS_SDK = """
from agents import Agent, Runner, function_tool
writer = Agent(name="writer", instructions=WRITER, model="gpt-4o")
scout = Agent(name="scout", instructions=SCOUT, model="gpt-4o", tools=[function_tool(weather)], handoffs=[writer])
print(Runner.run_sync(scout, WISH).final_output)
"""
LANGGRAPH = """
from langchain.agents import create_agent
scout = create_agent("openai:gpt-4o", [weather], system_prompt=SCOUT, name="scout")
writer = create_agent("openai:gpt-4o", [], system_prompt=WRITER, name="writer")
print(writer.invoke(scout.invoke({"messages": [("user", WISH)]}))["messages"][-1].content)
"""
CREWAI = """
from crewai import Agent, Crew, Task
from crewai.tools import tool
scout = Agent(role="scout", goal="facts", backstory=SCOUT, llm="gpt-4o", tools=[tool(weather)])
writer = Agent(role="writer", goal="a plan", backstory=WRITER, llm="gpt-4o")
tasks = [Task(description=WISH, expected_output="text", agent=agent) for agent in (scout, writer)]
print(Crew(agents=[scout, writer], tasks=tasks, tracing=False).kickoff())
"""
INSTRUMENTORS = {
    "openai-agents": "OpenAIAgents",
    "openai": "OpenAI",
    "langchain": "LangChain",
    "crewai": "CrewAI",
}


@pytest.mark.parametrize(
    ("program", "instrumented", "packages", "last_step"),
    [
        pytest.param(AGENTS_SDK, ["openai-agents"], [], {"call": "transfer_to_writer"}, id="agents-sdk"),
        pytest.param(
            LANGGRAPH,
            ["langchain", "openai"],
            ["langchain", "langchain-openai"],
            "It snows.",
            id="langgraph",
        ),
        pytest.param(CREWAI, ["crewai", "openai"], ["crewai"], "It snows.", id="crewai"),
    ],
)
@pytest.mark.slow
def test_from_its_trace_to_a_passing_test(project, program, instrumented, packages, last_step):
    need("bwrap")
    python = sys.executable
    if packages:
        libraries = [f"openinference-instrumentation-{name}" for name in instrumented]
        python = str(python_with(f"traced-{packages[0]}", "opentelemetry-sdk", *packages, *libraries) / "python")
    setup = [
        f"from openinference.instrumentation.{name.replace('-', '_')} import {INSTRUMENTORS[name]}Instrumentor as Its\n"
        "Its().instrument(tracer_provider=provider)\n"
        for name in instrumented
    ]
    project.write("team.py", "".join([TRACING, *setup, program]))
    production = {
        "run": [python, "team.py"],
        "workspace": ".",
        "env": {"TRACE": str(project.path / "trace.json"), "OPENAI_AGENTS_DISABLE_TRACING": "0"},
        "agents": {"scout": {"match": "the scout"}, "writer": {"match": "the writer"}},
        "script": {
            "scout": [{"steps": [{"call": "weather", "args": {"city": "Oslo"}}, last_step]}],
            "writer": ["Museums all day long."],
        },
        "outside": {"weather.test": {"json": {"now": {"degrees": -3, "sky": "snow"}}}},
        "expected": {"stdout": "Museums"},
    }
    production["env"] |= {"CREWAI_DISABLE_TELEMETRY": "true", "OTEL_SDK_DISABLED": "false"}
    real = project.run(json.dumps(production), network=False)
    assert real.code == 0, real
    (project.path / "scenario.yaml").unlink()

    imported = project.scrimmage("import", "trace.json", "--json").json
    assert (imported["agents"], imported["model_calls"], imported["warnings"]) == (["scout", "writer"], 3, [])
    assert imported["tool_calls_total"] == len(tool_calls(real.history()))

    drafted = project.scrimmage("init", "--from", imported["dir"], "--", python, "team.py", network=False)
    assert drafted.code == 0 and "the test passes" in drafted.stdout, drafted
    again = project.run(project.path / "team.yaml", network=False)
    assert again.code == 0, again
    assert tool_calls(again.history())[0].result.result == "-3 C, snow"
