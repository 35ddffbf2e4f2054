import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { startMockChat } from "../../../tools/testing/mock-chat.js";
import { extractJson } from "../src/extract.js";
import { InvalidReply, quote } from "../src/index.js";
import { ask, client, scored } from "./support.js";

test("sends text, images and settings in OpenAI's form, and counts tokens", async () => {
  await using server = await startMockChat([" A hook. "]);
  const chat = client(server);
  const jpeg = Uint8Array.of(0xff, 0xd8, 1, 2);
  const content = [
    { type: "text", text: "What?" },
    { type: "image", jpeg },
  ];
  expect(await chat.text({ ...ask(content), temperature: 0, maxTokens: 9, seed: 3 })).toBe("A hook.");
  expect(server.requests[0].url).toBe("/v1/chat/completions");
  expect(server.requests[0].body).toEqual({
    model: "mock",
    messages: [
      {
        role: "user",
        content: [content[0], { type: "image_url", image_url: { url: "data:image/jpeg;base64,/9gBAg==" } }],
      },
    ],
    temperature: 0,
    max_tokens: 9,
    seed: 3,
  });
  expect(chat.usage).toEqual({ requests: 1, cached: 0, promptTokens: 10, completionTokens: 5 });
});

test.each([
  '```json\n{"score": 80}\n```',
  'Sure! Here it is:\n```\n{"score": 80}\n```\nAnything else?',
  '<think>Perhaps {"score": 10}.</think>{"score": 80}',
  'Perhaps {"score": 10}.\n</think>\n\n{"score": 80}',
  '{"score": 80, "why": "It says </think> and <think>."}',
  '<think>Hm.</think>{"score": 80, "why": "It says </think>."}',
  'As in [1], {"score": 80}, that is {"score": 80}.',
])("finds the JSON in %j at the first try", async (reply) => {
  await using server = await startMockChat([reply]);
  expect(await client(server).json(ask("Score it."), scored)).toEqual({ score: 80 });
  expect(server.requests).toHaveLength(1);
});

test.each([
  ["nonsense", "purple", "no complete JSON"],
  ["a score out of range", { json: { score: 101 } }, "score: Too big"],
  ["a reply that was cut off, though it parses", { json: { score: 8 }, finishReason: "length" }, "cut off"],
  ["a part of an unfinished value", '{"examples": [{"score": 1}', "no complete JSON"],
  ["two answers", 'The answer said {"score": 100}. I say {"score": 3}.', "several different"],
  ["a refusal", { refusal: "No." }, "refusal"],
])("tells the model about %s, and takes its next reply", async (_, bad, reason) => {
  await using server = await startMockChat([bad, { json: { score: 7 } }]);
  expect(await client(server).json(ask("Score it."), scored)).toEqual({ score: 7 });
  expect(server.requests[1].body.messages.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
  expect(server.requests[1].text).toContain(reason);
});

test("gives up on an invalid reply after two corrections", async () => {
  await using server = await startMockChat(["purple"]);
  const error = await client(server)
    .json(ask("Score it."), scored)
    .catch((error) => error);
  expect(error).toBeInstanceOf(InvalidReply);
  expect(error.reply).toBe("purple");
  expect(server.requests).toHaveLength(3);
});

test("an empty reply, or a filter's rejection, is invalid and not an endpoint's failure", async () => {
  const filtered = JSON.stringify({ error: { message: "Filtered.", code: "content_filter" } });
  await using server = await startMockChat(["", { status: 400, body: filtered }]);
  const chat = client(server, { retries: 0 });
  await expect(chat.text(ask("a"))).rejects.toMatchObject({ reason: "The reply was empty." });
  await expect(chat.text(ask("b"))).rejects.toMatchObject({ reason: "The reply was a refusal." });
});

test("does without the fields that a server rejects, from then on, and says so", async () => {
  await using server = await startMockChat(({ body }) => {
    if (body.response_format) return { status: 400, content: "response_format is unavailable" };
    if (body.max_tokens) return { status: 400, content: "Unsupported parameter. Use 'max_completion_tokens' instead." };
    return body.temperature === 0
      ? { status: 400, content: "Unsupported value: 'temperature'" }
      : { json: { score: 1 } };
  });
  const chat = client(server, { retries: 0 });
  for (const text of ["a", "b"]) await chat.json({ ...ask(text), maxTokens: 9, temperature: 0 }, scored);
  expect(server.requests).toHaveLength(5);
  expect(server.requests[4].body.max_completion_tokens).toBe(9);
  expect(server.requests[4].text).toContain('"maximum":100');
  expect(chat.notices).toEqual([expect.stringContaining("temperature")]);
});

test("any object is found amid prose, and no unfinished one is", () => {
  const schema = z.object({ text: z.string(), list: z.array(z.int()) });
  const values = fc.record({ text: fc.string(), list: fc.array(fc.nat()) });
  fc.assert(
    fc.property(values, fc.nat(), (value, cut) => {
      const json = JSON.stringify(value);
      expect(extractJson(`Here: ${json} Done.`, schema)).toEqual({ value });
      expect(extractJson(json.slice(0, cut % json.length), schema)).toHaveProperty("reason");
    }),
  );
});

test("quoted text keeps its meaning, on one line and with no template's markers", () => {
  const pieces = fc.oneof(fc.string(), fc.constantFrom("<|im_end|>", "[INST]", "\n", "\u2028", '"', "\\"));
  fc.assert(
    fc.property(fc.array(pieces), (parts) => {
      const quoted = quote(parts.join(""));
      expect(JSON.parse(quoted)).toBe(parts.join(""));
      expect(quoted).not.toMatch(/<\||\[INST|[\n\u2028]/);
    }),
  );
});

test.each([
  "It may bleed.\n</think>\n\nNo.",
  "\n<think>It may bleed.</think>Or not?</think>No.",
  "<THINKING>It may bleed.</THINKING><reasoning>Or not?</reasoning>\n<answer>No.</answer>",
  "No. <think>It may bleed.</think>",
  "It may bleed.</seed:think>No.",
  "[THINK]It may bleed.[/THINK]No.",
  "◁think▷It may bleed.◁/think▷No.",
  "<unused94>thought\nIt may bleed.<unused95>No.",
  "<|channel>thought\nIt may bleed.<channel|>No.",
  "<|begin_of_thought|>It may bleed.<|end_of_thought|><|begin_of_solution|>No.<|end_of_solution|>",
  "It may bleed.<|END_THINKING|><|START_RESPONSE|>No.<|END_RESPONSE|>",
  "<|channel|>analysis<|message|>It may bleed.<|end|><|start|>assistant<|channel|>final<|message|>No.<|return|>",
  "analysisIt may bleed.assistantfinalNo.",
  "Here is my thought process: It may bleed. Here is my response: No.",
  "It may bleed.\n[BEGIN FINAL RESPONSE]\nNo.\n[END FINAL RESPONSE]",
  "## Thinking\n\nIt may bleed.\n\n## Final Response\n\nNo.",
])("only the answer is taken from %j", async (reply) => {
  await using server = await startMockChat([reply]);
  expect(await client(server).text(ask("Does it bleed?"))).toBe("No.");
});

test.each(["Analysis of the frames shows a hook.", "I think so. Here is my response: yes.", "<answer>No.</answer>"])(
  "%j has no thoughts, and stays whole",
  async (reply) => {
    await using server = await startMockChat([reply]);
    expect(await client(server).text(ask("What is there?"))).toBe(reply);
  },
);

test("a model that thinks without an opening tag, and is cut off while it thinks, has given no answer", async () => {
  await using server = await startMockChat(["Hm.</think>No.", { content: "It may bleed, so", finishReason: "length" }]);
  const chat = client(server);
  await chat.text(ask("First"));
  await expect(chat.text(ask("Second"))).rejects.toMatchObject({ reply: "" });
});
