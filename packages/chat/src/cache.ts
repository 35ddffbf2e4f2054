import { createHash } from "node:crypto";
import { access, constants, mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { fileError, systemCode, writeAtomically } from "@surgkit/base/internal";
import { z } from "zod";
import { parseJson } from "./extract.js";
import type { Reply, Turn } from "./types.js";

const STAMP = { format: "surgkit-chat-reply", version: 1 };

const stampSchema = z.object({ format: z.literal(STAMP.format), version: z.int() });
const replySchema = z.object({ content: z.string(), ending: z.enum(["complete", "cut-off", "refused"]) });

const digest = (data: string | Uint8Array): string => createHash("sha256").update(data).digest("hex");

/** `round` tells apart two requests to correct the same mistake, so that the second is really asked. */
export function keyOf(base: string, model: string, turn: Turn, round: number): string {
  const messages = turn.messages.map(({ role, content }) => [
    role,
    typeof content === "string"
      ? content
      : content.map((part) => (part.type === "text" ? part.text : [digest(part.jpeg)])),
  ]);
  const { temperature, maxTokens, seed, jsonSchema } = turn;
  return digest(JSON.stringify([base, model, messages, temperature, maxTokens, seed, jsonSchema, round]));
}

/** The stored reply, or else what `ask` gives, which is on disk before it is returned. Prompts are not stored. */
export async function throughCache(folder: string, key: string, ask: () => Promise<Reply>): Promise<Reply> {
  const shelf = join(folder, key.slice(0, 2));
  const file = join(shelf, `${key}.json`);
  const stored = await readReply(file);
  if (stored) return stored;
  try {
    // Found out now, and not once the reply has been paid for.
    await mkdir(shelf, { recursive: true });
    await access(shelf, constants.W_OK);
  } catch (error) {
    throw fileError(error, "write", shelf);
  }
  const reply = await ask();
  await writeAtomically(file, `${JSON.stringify({ ...STAMP, ...reply })}\n`);
  return reply;
}

/** A damaged entry counts as absent. */
async function readReply(file: string): Promise<Reply | undefined> {
  const text = await readFile(file, "utf8").catch((error: unknown) => {
    if (systemCode(error) === "ENOENT") return "";
    throw fileError(error, "read", file);
  });
  const entry = parseJson(text);
  const version = stampSchema.safeParse(entry).data?.version;
  if (version === undefined) return undefined;
  if (version <= STAMP.version) return replySchema.safeParse(entry).data;
  throw new SurgkitError(
    "UNSUPPORTED_FORMAT",
    `${file} is a version ${version} reply, and this release reads ${STAMP.version}. Upgrade Surgkit, or use another cache folder.`,
  );
}
