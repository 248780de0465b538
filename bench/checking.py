"""What it costs to check a long conversation for refusals, beside what it costs to read it."""

import argparse
import json
import statistics
import time

from scrimmage.refusals.inspector import Inspector
from scrimmage.refusals.request import ModelRequest
from scrimmage.wire.names import known
from scrimmage.wire.protocols import named
from scrimmage.wire.signatures import sign

RESULT = "Read the file before you edit it, and run the tests afterwards.\n" * 3
USER = {"role": "user", "content": "Fix the bug."}


def chat(n):
    call = {"id": f"c{n}", "type": "function", "function": {"name": "read", "arguments": json.dumps({"n": n})}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": f"c{n}", "content": RESULT}]


def responses(n):
    return [
        {"type": "reasoning", "id": f"rs_{n}", "summary": [], "encrypted_content": sign(f"rs_{n}")},
        {"type": "function_call", "id": f"fc_{n}_0_r", "call_id": f"c{n}", "name": "read", "arguments": "{}"},
        {"type": "function_call_output", "call_id": f"c{n}", "output": RESULT},
    ]


def messages(n):
    thought = {"type": "thinking", "thinking": f"step {n}", "signature": sign(f"step {n}")}
    use = {"type": "tool_use", "id": f"c{n}", "name": "read", "input": {"n": n}}
    result = {"type": "tool_result", "tool_use_id": f"c{n}", "content": RESULT}
    return [{"role": "assistant", "content": [thought, use]}, {"role": "user", "content": [result]}]


def gemini(n):
    call = {"functionCall": {"id": f"c{n}", "name": "read", "args": {"n": n}}, "thoughtSignature": sign("read")}
    result = {"functionResponse": {"id": f"c{n}", "name": "read", "response": {"output": RESULT}}}
    return [{"role": "model", "parts": [call]}, {"role": "user", "parts": [result]}]


WORK = [
    (chat, "gpt-4.1", "messages", USER),
    (responses, "gpt-5", "input", USER),
    (messages, "claude-sonnet-4-6", "messages", USER),
    (gemini, "gemini-3-flash-preview", "contents", {"role": "user", "parts": [{"text": "Fix the bug."}]}),
]


def timed(inspector, protocol, model, field, turns):
    body = json.dumps({"model": model, field: turns}).encode()
    start = time.process_time()
    prompt = protocol.read_prompt(body, f"/models/{model}:generateContent")
    read = time.process_time()
    request = ModelRequest(prompt, known(model), protocol.PROVIDER, {}, body, prompt.sent.settings, prompt.sent.turns)
    assert not inspector.findings(request, protocol)
    return read - start, time.process_time() - read


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=500, help="tool calls in the conversation")
    rounds = parser.parse_args().rounds
    print("Protocol | Request | Reading | Checking | Ratio")
    for round_of, model, field, opening in WORK:
        protocol = named(round_of.__name__)
        times = {"never seen": [], "one round longer": []}
        for first in range(0, 9 * (rounds + 1), rounds + 1):
            inspector = Inspector()
            turns = [opening, *(turn for n in range(first, first + rounds) for turn in round_of(n))]
            times["never seen"].append(timed(inspector, protocol, model, field, turns))
            longer = turns + round_of(first + rounds)
            times["one round longer"].append(timed(inspector, protocol, model, field, longer))
        for kind, pairs in times.items():
            reading, checking = map(statistics.median, zip(*pairs, strict=True))
            figures = f"{reading * 1e3:.2f} ms | {checking * 1e3:.2f} ms | {checking / reading:.2f}"
            print(f"{protocol.NAME} | {kind} | {figures}")


if __name__ == "__main__":
    main()
