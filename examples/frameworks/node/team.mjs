// A writer and an editor on the AI SDK for Node.
import { writeFileSync } from "node:fs";
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, tool } from "ai";
import { z } from "zod";

const model = openai("gpt-4o-mini");
const save_draft = tool({
  description: "Save the draft.",
  inputSchema: z.object({ text: z.string() }),
  execute: async ({ text }) => (writeFileSync("draft.txt", text), "saved"),
});

const note = await generateText({
  model,
  system: "You are the writer.",
  prompt: "Write a release note.",
  tools: { save_draft },
  stopWhen: stepCountIs(5),
});
const review = await generateText({
  model,
  system: "You are the editor. Say APPROVE when the note is good.",
  prompt: `Check this note: ${note.text}`,
});
console.log(review.text);
