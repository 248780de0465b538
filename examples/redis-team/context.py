"""What an agent remembers, kept small: large tool outputs go to files, and old turns are compressed."""

import json
import os
from pathlib import Path

TARGET_TOKENS = int(os.environ.get("TARGET_CONTEXT_SIZE", 50_000))
MAX_TOOL_CHARS = int(os.environ.get("MAX_TOOL_PAYLOAD_CHARS", 20_000))


class Context:
    def __init__(self, bus):
        self.bus, self.turns, self.artifacts = bus, [], 0

    @property
    def messages(self):
        return [message for turn in self.turns for message in turn]

    @property
    def tokens(self):
        return len(json.dumps(self.messages)) // 4

    def report(self, event, **payload):
        self.bus.emit(event, stream="context:metrics", **payload)

    def begin(self, text):
        self.turns.append([{"role": "user", "content": text}])
        self.report("pre_process", input_token_count=self.tokens)
        self.report("load", segment="conversation")
        self.report("governor_plan", budget=TARGET_TOKENS - self.tokens)

    def add(self, message):
        self.turns[-1].append(message)

    def add_result(self, call, output):
        tool = call["function"]["name"]
        self.report("tool_response", tool=tool, size=len(output))
        if segment := {"run_tests": "test_output", "read_file": "file", "list_files": "workspace"}.get(tool):
            self.report("load", segment=segment)
        if len(output) > MAX_TOOL_CHARS:
            self.artifacts += 1
            artifact = Path(os.environ["TMPDIR"], f"{self.bus.name}-{self.artifacts}.txt")
            artifact.write_text(output)
            print(f"External artifact stored: {artifact.name}")
            self.report("curation", action="externalize", tool=tool)
            output = f"{output[:MAX_TOOL_CHARS]} [the rest is in {artifact.name}]"
        self.add({"role": "tool", "tool_call_id": call["id"], "content": output})

    def end(self):
        for turn in self.turns[:-1]:
            if self.tokens > TARGET_TOKENS and len(turn) > 2:
                del turn[1:-1]  # The question and the answer stay.
                self.report("curation", action="compress", reason="overflow_control")
        while self.tokens > TARGET_TOKENS and len(self.turns) > 1:
            del self.turns[0]
        self.report("post_process", context_tokens=self.tokens, quality_score=self.quality)

    @property
    def quality(self):
        return round(max(0, 1 - self.tokens / TARGET_TOKENS / 2), 2)
