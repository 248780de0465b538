"""Each provider's official client, with nothing but the variables that it is given. It prints what it heard."""

import json
import sys

CLAUDE = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
QUESTION = {"role": "user", "content": "What is the weather?"}
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
FUNCTIONS = [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}]


def chat(client, model):
    asked = client.chat.completions.create(model=model, messages=[QUESTION], tools=FUNCTIONS).choices[0].message
    result = {"role": "tool", "tool_call_id": asked.tool_calls[0].id, "content": "rain"}
    chunks = client.chat.completions.create(model=model, messages=[QUESTION, asked, result], stream=True)
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks)


def azure():
    from openai import AzureOpenAI

    client = AzureOpenAI(azure_deployment="prod", _strict_response_validation=True)
    assert len(client.embeddings.create(model="small", input="x", encoding_format="float").data[0].embedding) == 1536
    return chat(client, "ignored")


def azure_responses():
    from openai import AzureOpenAI

    return responses(AzureOpenAI(_strict_response_validation=True))


def azure_v1():
    import os

    from openai import OpenAI

    return responses(OpenAI(base_url=os.environ["AZURE_OPENAI_ENDPOINT"] + "/openai/v1/"))


def responses(client):
    tools = [{"type": "function", "name": "weather", "parameters": SCHEMA, "strict": False}]
    asked = client.responses.create(model="prod", input=[QUESTION], tools=tools)
    result = {"type": "function_call_output", "call_id": asked.output[-1].call_id, "output": "rain"}
    with client.responses.stream(model="prod", input=[result], previous_response_id=asked.id) as stream:
        return stream.get_final_response().output_text


def openai_module():
    import openai

    return chat(openai, "gpt-4o")


def openai_at_openrouter():
    import os

    from openai import OpenAI

    return chat(OpenAI(base_url=os.environ["OPENROUTER_BASE_URL"], _strict_response_validation=True), "openai/gpt-4o")


def openrouter():
    import os

    from openrouter import OpenRouter

    client = OpenRouter(server_url=os.environ["OPENROUTER_BASE_URL"])
    assert client.models.list().result.data
    assert client.embeddings.generate(model="a/b", input="x").data[0].embedding
    asked = client.chat.send(model="a/b", messages=[QUESTION], tools=FUNCTIONS).choices[0].message
    assert asked.reasoning == asked.reasoning_details[0].text == "hm"
    result = {"role": "tool", "tool_call_id": asked.tool_calls[0].id, "content": "rain"}
    chunks = list(client.chat.send(model="a/b", messages=[QUESTION, asked, result], stream=True))
    assert chunks[-1].usage.total_tokens
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks)


def gemini(embeds=True, **where):
    from google import genai

    def weather(city: str) -> str:
        return "rain"

    client = genai.Client(**where)
    assert client.vertexai
    if embeds:
        assert len(client.models.embed_content(model="text-embedding-005", contents="x").embeddings[0].values) == 768
    chunks = client.models.generate_content_stream(model="gemini-2.5-pro", contents="?", config={"tools": [weather]})
    return "".join(part.text or "" for chunk in chunks for part in chunk.parts or () if not part.thought)


def vertex_gemini():
    return gemini(vertexai=True, project="mine", location="europe-west4")


def vertex_express():
    return gemini(vertexai=True)


def google_by_variables():
    return gemini()


def vertex_by_its_own_variables():
    from unittest.mock import patch

    with patch.dict("os.environ", GOOGLE_GENAI_USE_VERTEXAI="true", GOOGLE_CLOUD_PROJECT="mine"):
        return gemini(embeds=False)


def messages(client, model):
    request = {"model": model, "max_tokens": 100, "tools": [{"name": "weather", "input_schema": SCHEMA}]}
    asked = client.messages.create(messages=[QUESTION], **request)
    result = {"type": "tool_result", "tool_use_id": asked.content[-1].id, "content": "rain"}
    turns = [QUESTION, {"role": "assistant", "content": asked.content}, {"role": "user", "content": [result]}]
    with client.messages.stream(messages=turns, **request) as stream:
        return stream.get_final_text()


def vertex_claude():
    from anthropic import AnthropicVertex

    client = AnthropicVertex(_strict_response_validation=True)
    assert client.messages.count_tokens(model="claude-sonnet-4-5", messages=[QUESTION]).input_tokens
    return messages(client, "claude-sonnet-4-5@20250929")


def bedrock_claude():
    from anthropic import AnthropicBedrock

    return messages(AnthropicBedrock(_strict_response_validation=True), CLAUDE)


def bedrock():
    import boto3

    client = boto3.client("bedrock-runtime")
    embedded = client.invoke_model(modelId="amazon.titan-embed-text-v2:0", body='{"inputText": "x"}')
    assert len(json.load(embedded["body"])["embedding"]) == 1024
    tools = {"tools": [{"toolSpec": {"name": "weather", "inputSchema": {"json": SCHEMA}}}]}
    turns = [{"role": "user", "content": [{"text": QUESTION["content"]}]}]
    asked = client.converse(modelId=CLAUDE, messages=turns, toolConfig=tools)["output"]["message"]
    result = {"toolUseId": asked["content"][-1]["toolUse"]["toolUseId"], "content": [{"text": "rain"}]}
    turns += [asked, {"role": "user", "content": [{"toolResult": result}]}]
    events = client.converse_stream(modelId=CLAUDE, messages=turns, toolConfig=tools)["stream"]
    return "".join(event["contentBlockDelta"]["delta"]["text"] for event in events if "contentBlockDelta" in event)


def ollama():
    import ollama

    assert len(ollama.embed("nomic-embed-text", ["x", "y"]).embeddings) == 2
    asked = ollama.chat("llama3.2", [QUESTION], tools=FUNCTIONS).message
    turns = [QUESTION, asked, {"role": "tool", "tool_name": "weather", "content": "rain"}]
    return "".join(chunk.message.content for chunk in ollama.chat("llama3.2", turns, stream=True))


for name in sys.argv[1:]:
    print(f"{name}: {globals()[name]()}")
