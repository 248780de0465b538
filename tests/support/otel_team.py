"""Two agents that ask at the same time, traced by the real OpenTelemetry SDK and exporter."""

import json
import os
import sys
import threading
from urllib.request import Request, urlopen

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter(timeout=120)))
tracer = provider.get_tracer("team")
together = threading.Barrier(2)


def ask(messages):
    if "direct" in sys.argv:
        return
    body = json.dumps({"model": "own", "messages": messages}).encode()
    urlopen(Request(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", body)).read()


def work(name):
    messages = [{"role": "system", "content": f"You are {name}."}, {"role": "user", "content": "go"}]
    if name == "writer":
        agent = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
        call = {"gen_ai.operation.name": "chat", "gen_ai.input.messages": json.dumps(messages)}
        call["gen_ai.usage.output_tokens"] = 5
    else:
        agent = {"openinference.span.kind": "AGENT"}
        call = {"openinference.span.kind": "LLM", "llm.token_count.completion": 5}
        for place, message in enumerate(messages):
            call |= {f"llm.input_messages.{place}.message.{key}": value for key, value in message.items()}
    with tracer.start_as_current_span(name, attributes=agent), tracer.start_as_current_span("call", attributes=call):
        together.wait()  # Each span encloses both requests, so time alone cannot tell them apart.
        ask(messages)
        together.wait()


threads = [threading.Thread(target=work, args=[name]) for name in ("writer", "critic")]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
provider.shutdown()
