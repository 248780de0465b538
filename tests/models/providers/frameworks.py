"""Asks one question through each framework and provider named, with nothing but the variables that it is given."""

import asyncio
import sys

CLAUDE = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
QUESTION = "What is the weather?"


def weather(city: str) -> str:
    """Tells the weather."""
    return f"rain in {city}"


def litellm(model):
    import litellm

    schema = {"type": "object", "properties": {"city": {"type": "string"}}}
    tools = [{"type": "function", "function": {"name": "weather", "description": "Tells it.", "parameters": schema}}]
    messages = [{"role": "user", "content": QUESTION}]
    asked = litellm.completion(model, messages, tools=tools).choices[0].message
    messages += [asked, {"role": "tool", "tool_call_id": asked.tool_calls[0].id, "content": weather("Oslo")}]
    chunks = litellm.completion(model, messages, tools=tools, stream=True)
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks)


def langchain(provider):
    if provider == "azure":
        from langchain_openai import AzureChatOpenAI

        model = AzureChatOpenAI(azure_deployment="prod")
    elif provider == "vertex":
        from langchain_google_genai import ChatGoogleGenerativeAI

        model = ChatGoogleGenerativeAI(model="gemini-2.5-pro", vertexai=True, project="mine")
    elif provider == "ollama":
        from langchain_ollama import ChatOllama

        model = ChatOllama(model="llama3.2", validate_model_on_init=True)
    else:
        from langchain_aws import ChatBedrock, ChatBedrockConverse

        model = {"converse": ChatBedrockConverse, "invoke": ChatBedrock}[provider](model=CLAUDE)
    model = model.bind_tools([weather])
    asked = model.invoke(QUESTION)
    result = {"role": "tool", "tool_call_id": asked.tool_calls[0]["id"], "content": weather("Oslo")}
    return "".join(chunk.text for chunk in model.stream([("user", QUESTION), asked, result]))


def strands(provider):
    from strands import Agent, tool
    from strands.models.ollama import OllamaModel

    model = OllamaModel(None, model_id="llama3.2") if provider == "ollama" else None
    return str(Agent(model, tools=[tool(weather)], callback_handler=None)(QUESTION)).strip()


def pydantic_ai(model):
    from pydantic_ai import Agent

    return asyncio.run(Agent(model, tools=[weather]).run(QUESTION)).output


for wanted in sys.argv[1:]:
    framework, _, which = wanted.partition("=")
    try:
        print(wanted, globals()[framework](which.replace("CLAUDE", CLAUDE)))
    except Exception as error:
        print(wanted, "failed:", repr(error))
