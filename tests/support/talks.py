"""One conversation through each official client, which sends every reply back as it got it."""

from typing import NamedTuple

import anthropic
import openai
import openai.lib.streaming.chat
from google import genai
from google.genai import types

SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}}


class Heard(NamedTuple):
    text: str
    calls: list
    """Each call's id and arguments."""
    ending: str
    tokens: int
    cited: list = []


class Chat:
    ENDINGS = {"length": "length", "refusal": "stop", "safety": "content_filter"}

    def __init__(self, url, stream=False, limit=None, search=False):
        self.url, self.stream, self.limit, self.search = url, stream, limit, search
        self.turns = []

    def say(self, text=None):
        """With no text, it sends the results of the last reply's calls, or the same request again."""
        if text:
            self.turns.append({"role": "user", "content": text})
        return self.ask()

    def openai(self):
        return openai.OpenAI(base_url=f"{self.url}/v1", api_key="x", max_retries=0, _strict_response_validation=True)

    def ask(self):
        request = {"model": "gpt-5", "messages": self.turns, "max_completion_tokens": self.limit}
        request["tools"] = [{"type": "function", "function": {"name": "write", "parameters": SCHEMA}}]
        with self.openai() as client:
            if self.stream:
                state = openai.lib.streaming.chat.ChatCompletionStreamState()
                options = {"include_usage": True}
                for chunk in client.chat.completions.create(**request, stream=True, stream_options=options):
                    state.handle_chunk(chunk)
                reply = state.current_completion_snapshot
            else:
                reply = client.chat.completions.create(**request)
        [choice] = reply.choices
        message = choice.message
        calls = [(call.id, call.function.arguments) for call in message.tool_calls or []]
        self.turns.append(message.model_dump(exclude_none=True))
        self.turns += [{"role": "tool", "tool_call_id": id, "content": "ok"} for id, _ in calls]
        return Heard(
            message.content or message.refusal or "", calls, choice.finish_reason, reply.usage.completion_tokens
        )


class Responses(Chat):
    ENDINGS = {"length": "max_output_tokens", "refusal": "completed", "safety": "content_filter"}

    def ask(self):
        tools = [{"type": "function", "name": "write", "parameters": SCHEMA, "strict": False}]
        if self.search:
            tools.append({"type": "web_search"})
        request = {"model": "gpt-5", "input": self.turns, "tools": tools, "max_output_tokens": self.limit}
        with self.openai() as client:
            reply = client.responses.create(**request, stream=self.stream)
            if self.stream:
                reply = list(reply)[-1].response
        parts = [part for item in reply.output if item.type == "message" for part in item.content]
        calls = [(item.call_id, item.arguments) for item in reply.output if item.type == "function_call"]
        self.turns += [item.model_dump(exclude_none=True) for item in reply.output]
        self.turns += [{"type": "function_call_output", "call_id": id, "output": "ok"} for id, _ in calls]
        text = "".join(part.refusal if part.type == "refusal" else part.text for part in parts)
        ending = reply.incomplete_details.reason if reply.incomplete_details else reply.status
        cited = [note.url for part in parts for note in getattr(part, "annotations", [])]
        return Heard(text, calls, ending, reply.usage.output_tokens, cited)


class Messages(Chat):
    ENDINGS = {"length": "max_tokens", "refusal": "refusal", "safety": "refusal"}

    def ask(self):
        tools = [{"name": "write", "input_schema": SCHEMA}]
        if self.search:
            tools.append({"name": "web_search", "type": "web_search_20250305"})
        request = {"model": "claude-x", "max_tokens": self.limit or 1000, "messages": self.turns, "tools": tools}
        with anthropic.Anthropic(base_url=self.url, api_key="x", max_retries=0) as client:
            if self.stream:
                with client.messages.stream(**request) as events:
                    reply = events.get_final_message()
            else:
                reply = client.messages.create(**request)
        calls = [(block.id, block.input) for block in reply.content if block.type == "tool_use"]
        self.turns.append({"role": "assistant", "content": reply.content})
        if calls:
            results = [{"type": "tool_result", "tool_use_id": id, "content": "ok"} for id, _ in calls]
            self.turns.append({"role": "user", "content": results})
        texts = [block for block in reply.content if block.type == "text"]
        cited = [citation.url for block in texts for citation in block.citations or []]
        text = "".join(block.text for block in texts)
        return Heard(text, calls, reply.stop_reason, reply.usage.output_tokens, cited)


class Gemini(Chat):
    ENDINGS = {"length": "MAX_TOKENS", "refusal": "PROHIBITED_CONTENT", "safety": "SAFETY"}

    def say(self, text=None):
        if text:
            self.turns.append(types.UserContent(text))
        return self.ask()

    def ask(self):
        tools = [{"function_declarations": [{"name": "write", "parameters_json_schema": SCHEMA}]}]
        if self.search:
            tools.append({"google_search": {}})
        config = {"tools": tools, "max_output_tokens": self.limit}
        request = {"model": "gemini-3-pro-preview", "contents": self.turns, "config": config}
        with genai.Client(api_key="x", vertexai=False, http_options={"base_url": self.url}) as client:
            if self.stream:
                chunks = list(client.models.generate_content_stream(**request))
            else:
                chunks = [client.models.generate_content(**request)]
        last = chunks[-1].candidates[0]
        parts = [part for chunk in chunks for part in chunk.parts or []]
        calls = [(part.function_call.id, part.function_call.args) for part in parts if part.function_call]
        self.turns += [chunk.candidates[0].content for chunk in chunks if chunk.parts]
        if calls:
            results = [types.Part(function_response={"id": id, "name": "write", "response": {}}) for id, _ in calls]
            self.turns.append(types.UserContent(results))
        text = "".join(part.text or "" for part in parts if not part.thought)
        cited = [one.web.uri for one in last.grounding_metadata.grounding_chunks] if last.grounding_metadata else []
        return Heard(text, calls, last.finish_reason, chunks[-1].usage_metadata.candidates_token_count, cited)


TALKS = [Chat, Responses, Messages, Gemini]
