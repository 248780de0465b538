"""Programs of a few lines, for `init` to find out about."""

import textwrap

import yaml

LLM = """
    import json, os, urllib.request

    def reply(system, messages, tools=(), **more):
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        tools = [{"type": "function", "function": {"name": name, "description": about, "parameters":
                  {"type": "object", "properties": dict.fromkeys(fields, {"type": "string"}), "required": fields}}}
                 for name, fields, about in tools]
        body = {"model": "gpt-4o", "messages": [{"role": "system", "content": system}] * bool(system) + messages}
        body |= more | ({"tools": tools} if tools else {})
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        return json.load(urllib.request.urlopen(url, json.dumps(body).encode()))["choices"][0]["message"]

    def ask(system, text, **more):
        return reply(system, text, **more)["content"]

    def work(system, text, tools, run):
        messages = [{"role": "user", "content": text}]
        while (said := reply(system, messages, tools)).get("tool_calls"):
            messages.append(said)
            for call in said["tool_calls"]:
                result = run(call["function"]["name"], **json.loads(call["function"]["arguments"]))
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        return said["content"]
"""


class App:
    def __init__(self, project, source):
        self.project = project
        self.file = project.path / "team.yaml"
        project.write("llm.py", LLM)
        project.write("app.py", "from llm import *\n" + textwrap.dedent(source))

    def init(self, *options, input=None):
        """What it printed."""
        process = self.project.start("init", *options, "--", "python", "-S", "app.py")
        outcome = self.project.finish(process, input)
        assert outcome.code == 0, outcome
        return outcome.stdout

    @property
    def draft(self):
        return yaml.safe_load(self.file.read_text())

    def edit(self, old, new, name="app.py"):
        path = self.project.path / name
        assert old in path.read_text(), path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def broken(self):
        """The checks that the draft fails."""
        tests = self.project.run(self.file).json["tests"]
        return {failure["check"] for test in tests for failure in test["failures"]}
