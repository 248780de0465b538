"""Records a real model, stops it, and replays. It asserts on what Scrimmage kept, not on what the model got right."""

import json
import os
import socket
import subprocess
import urllib.request
from contextlib import contextmanager, suppress

import pytest

from tests.support import need, wait_until

TEMPLATE = """\
<|im_start|>system
You are a helpful assistant.{% if tools %} You can call these functions: {% for tool in tools %}\
{{ tool.function.name }} {% endfor %}<|im_end|>
<|im_start|>user
Use the clock tool for Rome.<|im_end|>
<|im_start|>assistant
<tool_call>
{"name": "clock", "arguments": {"city": "Rome"}}
</tool_call>{% endif %}<|im_end|>
{% for message in messages %}<|im_start|>{{ "user" if message.role == "tool" else message.role }}
{{ message.content or "" }}{% for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""

TEAM = """
    import json, anthropic, openai

    gpt, claude = openai.OpenAI(), anthropic.Anthropic()
    ask = lambda text: {"model": "local", "max_tokens": 40, "messages": [{"role": "user", "content": text}]}
    heard = lambda text, calls=0: print(json.dumps([text or "", calls]))

    heard(gpt.chat.completions.create(**ask("Name one colour.")).choices[0].message.content)
    chunks = gpt.chat.completions.create(**ask("Count to five."), stream=True, stream_options={"include_usage": True})
    heard("".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices))
    events = gpt.responses.create(model="local", input="Greet me.", max_output_tokens=40, stream=True)
    heard("".join(event.delta for event in events if event.type == "response.output_text.delta"))
    with claude.messages.stream(**ask("What is 2 + 2?")) as stream:
        heard("".join(stream.text_stream))

    city = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    tools = [{"type": "function", "function": {"name": "weather", "description": "The weather", "parameters": city}}]
    request = ask("Use the weather tool for Paris.") | {"tools": tools, "temperature": 0}
    message = gpt.chat.completions.create(**request).choices[0].message
    heard(message.content, len(calls := message.tool_calls or []))
    if calls:
        request["messages"] += [message, *({"role": "tool", "tool_call_id": c.id, "content": "sunny"} for c in calls)]
        message = gpt.chat.completions.create(**request).choices[0].message
        heard(message.content, len(message.tool_calls or []))
"""


@contextmanager
def llama_server(folder):
    model = os.environ.get("SCRIMMAGE_LOCAL_MODEL") or pytest.skip("SCRIMMAGE_LOCAL_MODEL does not name a GGUF file")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "template").write_text(TEMPLATE)
    command = [need("llama-server"), "-m", model, "--host", "127.0.0.1", "--port", str(port), "-c", "2048", "-t", "1"]
    command += ["--offline", "--jinja", "--chat-template-file", "template"]
    with (folder / "llama.log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, env={"HOME": str(folder)}, stdout=log, stderr=log)

    def ready():
        assert server.poll() is None, (folder / "llama.log").read_text()
        with suppress(OSError):
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/health").status == 200

    try:
        wait_until(ready, "llama-server")
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


@pytest.mark.slow
def test_a_local_model_is_recorded_and_replayed(project, tmp_path):
    project.write("team.py", TEAM)
    scenario = 'run: python "$SCENARIO_DIR/team.py"\ntimeout: 8m\nrules: [budget: {tokens: 5000}]'
    with llama_server(tmp_path) as url:
        env = {"OPENAI_BASE_URL": f"{url}/v1", "ANTHROPIC_BASE_URL": url}
        recorded = project.run(scenario, "--models", "record", env=env)
    replayed = project.run(scenario, "--models", "replay", network=False)

    for outcome in (recorded, replayed):
        assert (outcome.test["status"], outcome.test["warnings"]) == ("PASS", []), outcome
        history = outcome.history()
        replies = [history.content(event.data["reply"]) for event in history.of("model.replied")]
        heard = [json.loads(line) for line in history.output().splitlines()]
        assert [[reply["text"], len(reply["calls"])] for reply in replies] == heard
        assert len(replies) >= 5 and all(reply["usage"]["output_tokens"] for reply in replies)
    assert replayed.history().output() == recorded.history().output()
    print(recorded.history().output())
