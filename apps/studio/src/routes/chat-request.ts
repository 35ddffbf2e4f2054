// From a request in OpenAI's form to a question.
import { normalize } from "node:path";
import { parseTime } from "@surgkit/video";
import { z } from "zod";
import { invalid } from "../api-error.js";
import type { Asked } from "../jobs/asking.js";
import { LIMITS } from "../options.js";
import { questionSchema, type QuestionRequest } from "../schemas.js";

const url = z.string().describe("A path within the served folder, as it is, and then optionally #t=FROM,TO");
const partSchema = z.discriminatedUnion(
  "type",
  [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({ type: z.literal("video_url"), video_url: z.object({ url }) }),
  ],
  'a part must be of the type "text" or "video_url"',
);
const unsupported = z.null("it is not supported, so leave it out").optional();

export const chatSchema = z.object({
  model: z.string().optional().describe("Any name. A studio has one model"),
  messages: z
    .array(
      z.object({
        role: z.string(),
        content: z
          .union([z.string(), z.array(partSchema)], 'expected text, or parts of the types "text" and "video_url"')
          .nullish(),
      }),
    )
    .min(1),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().optional() }).nullish(),
  max_tokens: questionSchema.shape.maxTokens.nullish(),
  max_completion_tokens: questionSchema.shape.maxTokens.nullish(),
  temperature: questionSchema.shape.temperature.nullish(),
  seed: questionSchema.shape.seed.nullish(),
  n: z.literal(1).nullish(),
  response_format: z.object({ type: z.literal("text") }).nullish(),
  stop: unsupported,
  tools: unsupported,
  frames: questionSchema.shape.frames.describe("How many to sample"),
});

type Chat = z.infer<typeof chatSchema>;

const VIDEO = /^(.+?)(?:#t=([\d:.]*)(?:,([\d:.]+))?)?$/s;

function videoIn(given: string): Pick<QuestionRequest, "recording" | "span"> {
  if (/^([a-z][a-z\d+.-]*:\/\/|data:)/i.test(given)) {
    throw invalid("The studio fetches no URL. Give the video's path within the served folder.");
  }
  const [, recording, from, to] = VIDEO.exec(given) ?? [];
  const span =
    from || to ? { from: from ? parseTime(from) : 0, to: to ? parseTime(to) : Number.MAX_SAFE_INTEGER } : undefined;
  return { recording: recording ?? "", span };
}

interface Turn {
  role: string;
  text: string;
  /** Those that it names, or else those that were last named. */
  videos: string[];
}

function turnsOf(messages: Chat["messages"]): Turn[] {
  let videos: string[] = [];
  return messages.map(({ role, content }) => {
    const parts = typeof content === "string" ? [{ type: "text" as const, text: content }] : (content ?? []);
    const named = parts.flatMap((part) => (part.type === "video_url" ? part.video_url.url : []));
    if (named.length > 0) videos = named;
    return { role, text: parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n"), videos };
  });
}

/** The question is the last message's text, and the conversation the user's earlier ones about the same recording. */
export function questionIn({ messages, ...chat }: Chat): Asked {
  const turns = turnsOf(messages);
  const { role, text, videos } = turns.pop()!;
  if (role !== "user") throw invalid("The last message must be the user's question.");
  if (videos.length !== 1)
    throw invalid('Name one video, in a part such as {"type": "video_url", "video_url": {"url": "case.mp4"}}.');
  const { data: asked, error } = questionSchema.safeParse({
    ...videoIn(videos[0]!),
    question: text,
    frames: chat.frames,
    maxTokens: chat.max_completion_tokens ?? chat.max_tokens ?? undefined,
    temperature: chat.temperature ?? undefined,
    seed: chat.seed ?? undefined,
  });
  if (!asked) throw invalid(`The ${String(error.issues[0]!.path[0])} is not usable. ${error.issues[0]!.message}.`);
  const isSame = (video: string): boolean => normalize(VIDEO.exec(video)?.[1] ?? "") === normalize(asked.recording);
  const earlier = turns
    .filter((own) => own.role === "user" && own.videos.length === 1 && isSame(own.videos[0]!))
    .filter((own) => questionSchema.shape.question.safeParse(own.text).success)
    .map((own) => ({ question: own.text, limits: videoIn(own.videos[0]!).span }));
  return { ...asked, earlier: earlier.slice(-LIMITS.earlierQuestions) };
}
