"""Replies given as they are to OpenAI's own client, which validates what it gets."""

from contextlib import contextmanager

import openai
from openai.lib.streaming.chat import ChatCompletionStreamState
from openai.lib.streaming.responses import ResponseStreamState

from scrimmage.models.source import Source
from scrimmage.wire.model import Reply
from scrimmage.wire.protocols import understand
from tests.support.gateway import serving


class Given(Source):
    """Answers with `next`: a `Reply`, or a function from the exchange to its outcome."""

    def __init__(self):
        self.next = Reply("ok")

    async def answer(self, call):
        outcome = call.reply(self.next) if isinstance(self.next, Reply) else self.next(call)
        self.prompt = call.prompt
        self.read_back = understand(call.protocol, outcome.response.status, outcome.response.body)
        return outcome


class Asker:
    def __init__(self, client, source):
        self.client = client
        self.source = source
        self.events = []
        """Of the last stream."""

    def chat(self, reply, stream, **request):
        """The only choice."""
        self.source.next = reply
        request = {"model": "gpt-4o", "messages": [{"role": "user", "content": "go"}]} | request
        if not stream:
            return self.client.chat.completions.create(**request).choices[0]
        self.events = list(self.client.chat.completions.create(**request, stream=True))
        state = ChatCompletionStreamState()
        for chunk in self.events:
            state.handle_chunk(chunk)
        return state.current_completion_snapshot.choices[0]

    def respond(self, reply, stream, **request):
        self.source.next = reply
        request = {"model": "gpt-4o", "input": "go"} | request
        if not stream:
            return self.client.responses.create(**request)
        self.events = list(self.client.responses.create(**request, stream=True))
        state = ResponseStreamState(input_tools=openai.omit, text_format=openai.omit)
        for event in self.events:
            state.handle_event(event)
        assert [event.sequence_number for event in self.events] == list(range(len(self.events)))
        response = self.events[-1].response
        assert [event.item for event in self.events if event.type == "response.output_item.done"] == response.output
        return response

    def streamed(self, kind):
        return [event.delta for event in self.events if event.type == f"response.{kind}.delta"]


def strict_client(url):
    return openai.OpenAI(base_url=f"{url}/v1", api_key="x", max_retries=0, _strict_response_validation=True)


@contextmanager
def asking(folder):
    source = Given()
    with serving(folder, source=lambda log: source) as gateway, strict_client(gateway.url) as client:
        yield Asker(client, source)
