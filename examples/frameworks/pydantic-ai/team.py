"""A writer, and an editor with structured output, on pydantic-ai."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel
from pydantic_ai import Agent


class Review(BaseModel):
    verdict: Literal["APPROVE", "REJECT"]
    reason: str


def save_draft(text: str) -> str:
    """Save the draft."""
    Path("draft.txt").write_text(text)
    return "saved"


writer = Agent("openai:gpt-4o-mini", instructions="You are the writer.", tools=[save_draft])
editor = Agent("openai:gpt-4o-mini", instructions="You are the editor.", output_type=Review)
note = writer.run_sync("Write a release note.").output
print(editor.run_sync(f"Check this note: {note}").output.verdict)
