"""A writer who hands over to an editor, on Google's Agent Development Kit."""

import asyncio
from pathlib import Path

from google.adk.agents import Agent
from google.adk.runners import InMemoryRunner


def save_draft(text: str) -> str:
    """Save the draft."""
    Path("draft.txt").write_text(text)
    return "saved"


editor = Agent(
    name="editor",
    model="gemini-2.5-flash",
    instruction="Check the note. Say APPROVE when it is good.",
    disallow_transfer_to_parent=True,
)
writer = Agent(
    name="writer",
    model="gemini-2.5-flash",
    instruction="Write a note, save it, and hand over.",
    tools=[save_draft],
    sub_agents=[editor],
)
asyncio.run(InMemoryRunner(writer).run_debug("Write a release note."))
