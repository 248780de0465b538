"""A writer and an editor who take turns, on AutoGen."""

import asyncio
from pathlib import Path

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import TextMentionTermination
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient


def save_draft(text: str) -> str:
    """Save the draft."""
    Path("draft.txt").write_text(text)
    return "saved"


model = OpenAIChatCompletionClient(model="gpt-4o-mini")
writer = AssistantAgent("writer", model, system_message="You are the writer.", tools=[save_draft])
editor = AssistantAgent("editor", model, system_message="You are the editor. Say APPROVE when the note is good.")
team = RoundRobinGroupChat([writer, editor], termination_condition=TextMentionTermination("APPROVE"))
print(asyncio.run(team.run(task="Write a release note.")).messages[-1].content)
