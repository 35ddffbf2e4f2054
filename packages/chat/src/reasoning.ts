// Some servers leave a model's reasoning in its reply, and each family of models marks it in its own way.
import { tryParseJson } from "@surgkit/base/internal";

const TAG = String.raw`(?:\w+:)?(?:think|thinking|thought|thoughts|reasoning)`;

/** What opens and what closes the reasoning. Where the chat template opens it, the reply only closes it. */
const MARKS: readonly (readonly [opening: string, closing: string])[] = [
  [`<${TAG}>`, `</${TAG}>`], // Qwen, DeepSeek, GLM and most others
  [String.raw`\[THINK\]`, String.raw`\[/THINK\]`], // Magistral
  ["◁think▷", "◁/think▷"], // Kimi-VL
  ["<unused94>", "<unused95>"], // MedGemma
  [String.raw`<\|channel>thought`, String.raw`<channel\|>`], // Gemma
  [String.raw`<\|(?:begin_of_thought|START_THINKING)\|>`, String.raw`<\|(?:end_of_thought|END_THINKING)\|>`],
  [
    // gpt-oss, with its special tokens and without
    String.raw`(?:<\|start\|>assistant)?<\|channel\|>analysis|^analysis(?=[^]*assistantfinal)`,
    String.raw`<\|channel\|>final[^]{0,40}?<\|message\|>|assistantfinal`,
  ],
  ["^Here is my thought process:", "Here is my response:(?<=^Here is my thought process:[^]*)"], // Granite
  ["^Here are my reasoning steps:", String.raw`\[BEGIN FINAL RESPONSE\]`], // Apriel
  [String.raw`^## Thinking\n`, String.raw`\n## Final Response\b`], // HuatuoGPT-o1
];
const MARK = new RegExp(
  `(${MARKS.map(([opening]) => opening).join("|")})|${MARKS.map(([, closing]) => closing).join("|")}`,
  "gi",
);

/** What such models put around the answer itself. */
const WRAPPING =
  /<\/?(?:answer|response)>|<\|(?:(?:begin|end)_of_(?:solution|box)|(?:START|END)_RESPONSE|return|end)\|>|\[END FINAL RESPONSE\]/gi;

/** A mark within a JSON answer is only quoted. */
function isJson(text: string): boolean {
  const start = /^\s*(?:```\w*\s*)?(?=\{|\[\s*[[\]{"\d-])/.exec(text)?.[0].length;
  const bare = text.slice(start).trimEnd();
  return start !== undefined && tryParseJson(bare.endsWith("```") ? bare.slice(0, -3) : bare) !== undefined;
}

/** `openedByTemplate` says that the reasoning ended without having begun. */
export function splitReasoning(content: string): { answer: string; hasReasoning: boolean; openedByTemplate: boolean } {
  const text = content.trim();
  let [answer, from, inside, hasReasoning, openedByTemplate] = ["", 0, false, false, false];
  for (const { 0: mark, 1: opening, index } of text.matchAll(MARK)) {
    if (!inside && !answer.trim() && isJson(text.slice(from))) break;
    if (opening && !inside) answer += text.slice(from, index);
    if (!opening && !inside) [answer, openedByTemplate] = ["", openedByTemplate || !hasReasoning];
    [from, inside, hasReasoning] = [index + mark.length, !!opening, true];
  }
  if (!inside) answer += text.slice(from);
  return {
    answer: (hasReasoning && !isJson(answer) ? answer.replace(WRAPPING, "") : answer).trim(),
    hasReasoning,
    openedByTemplate,
  };
}

/**
 * A model's reply without its reasoning. One that has none is returned as it is. It knows tags such as `<think>` and
 * `[THINK]`, and channels such as `analysis`, also when the opening mark is missing.
 */
export function withoutReasoning(content: string): string {
  const { answer, hasReasoning } = splitReasoning(content);
  return hasReasoning ? answer : content;
}
