// A conversation is the model's chat template, rendered once around two markers. A user's text never enters Jinja.
import { Template } from "@huggingface/jinja";
import type { SurgkitError } from "@surgkit/base";
import { messageOf } from "@surgkit/base/internal";
import { badCheckpoint } from "@surgkit/core/internal";
import type { ModelFiles } from "@surgkit/core/weights";
import { z } from "zod";

/** The template's own text around the video and the question. */
export interface Conversation {
  beforeVideo: string;
  beforeQuestion: string;
  afterQuestion: string;
}

/** The turns that LLaVA-Video and LLaVA-OneVision were trained on. */
export const LLAVA_CONVERSATION: Conversation = {
  beforeVideo: "<|im_start|>system\nYou are a helpful assistant.<|im_end|>\n<|im_start|>user\n",
  beforeQuestion: "\n",
  afterQuestion: "<|im_end|>\n<|im_start|>assistant\n",
};

const VIDEO = "<video>";
const QUESTION = "<question>";

/** The forms in which templates take a user's turn. */
const CONTENTS = {
  string: `${VIDEO}\n${QUESTION}`,
  "text item": [{ type: "text", text: VIDEO + QUESTION }],
  "video and text items": [{ type: "video" }, { type: "text", text: QUESTION }],
};

const tokenName = z
  .union([z.string(), z.object({ content: z.string() }).transform(({ content }) => content)])
  .nullish();
export const tokenizerConfigSchema = z.looseObject({
  bos_token: tokenName,
  eos_token: tokenName,
  chat_template: z.union([z.string(), z.array(z.object({ name: z.string(), template: z.string() }))]).nullish(),
});

async function readTemplate(
  files: ModelFiles,
  inTokenizer: z.infer<typeof tokenizerConfigSchema>["chat_template"],
): Promise<string | undefined> {
  if (files.has("chat_template.jinja")) return files.readText("chat_template.jinja");
  if (files.has("chat_template.json")) {
    return (await files.readJson("chat_template.json", z.object({ chat_template: z.string() }))).chat_template;
  }
  return typeof inTokenizer === "string" ? inTokenizer : inTokenizer?.find(({ name }) => name === "default")?.template;
}

export async function renderConversation(files: ModelFiles, form: keyof typeof CONTENTS): Promise<Conversation> {
  const refuse = (problem: string, cause?: unknown): SurgkitError =>
    badCheckpoint(files.source, problem, "Use a complete copy of a chat model.", cause);
  const { bos_token, eos_token, chat_template } = await files.readJson("tokenizer_config.json", tokenizerConfigSchema);
  const template = await readTemplate(files, chat_template);
  if (template === undefined) throw refuse("has no chat template");
  let rendered: string;
  try {
    const messages = [{ role: "user", content: CONTENTS[form] }];
    const tokens = { bos_token: bos_token ?? "", eos_token: eos_token ?? "" };
    // Python's Jinja reads every kind of line ending as one.
    rendered = new Template(template.replace(/\r\n?/g, "\n")).render({
      messages,
      add_generation_prompt: true,
      ...tokens,
    });
  } catch (cause) {
    throw refuse(`has a chat template that fails (${messageOf(cause)})`, cause);
  }
  const pieces = rendered.split(new RegExp(`(${VIDEO}|${QUESTION})`));
  if (pieces.length !== 5 || pieces[1] !== VIDEO || pieces[3] !== QUESTION) {
    throw refuse("has a chat template with no place for a video and then a question");
  }
  return { beforeVideo: pieces[0]!, beforeQuestion: pieces[2]!, afterQuestion: pieces[4]! };
}
