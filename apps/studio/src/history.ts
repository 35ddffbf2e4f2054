// The answers about each recording, a file each, so that no two writers meet.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join, normalize } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import { Refusal } from "./refusal.js";
import { answerSchema, type SavedAnswer } from "./schemas.js";
import { PRIVATE } from "./state.js";

const STAMP = { format: "surgkit-studio-answer", version: 1 } as const;
const fileSchema = z.object({
  format: z.literal(STAMP.format),
  version: z.literal(STAMP.version, "it is from a newer Surgkit, so upgrade to read it"),
  recording: z.string(),
  answer: answerSchema,
});

export class History {
  constructor(private readonly home: string) {}

  async add(recording: string, answer: SavedAnswer): Promise<void> {
    await mkdir(this.#folderOf(recording), { recursive: true, mode: PRIVATE.folder });
    await writeFileAtomic(this.#fileOf(recording, answer.id), JSON.stringify({ ...STAMP, recording, answer }), {
      mode: PRIVATE.file,
    });
  }

  async get(recording: string, id: string): Promise<SavedAnswer> {
    const file = this.#fileOf(recording, id);
    if (!existsSync(file))
      throw new Refusal(404, "FILE_NOT_FOUND", `${recording} has no answer ${id}. It may have been deleted.`);
    try {
      return fileSchema.parse(JSON.parse(await readFile(file, "utf8"))).answer;
    } catch (error) {
      const cause = error instanceof z.ZodError ? error.issues[0]!.message : "it is not JSON";
      throw new Refusal(422, "BAD_DATA", `The answer in ${file} cannot be read: ${cause}.`);
    }
  }

  /** The latest first. */
  async list(recording: string): Promise<{ answers: SavedAnswer[]; notices: string[] }> {
    const folder = this.#folderOf(recording);
    const [answers, notices]: [SavedAnswer[], string[]] = [[], []];
    for (const name of existsSync(folder) ? await readdir(folder) : []) {
      if (!name.endsWith(".json")) continue;
      await this.get(recording, name.slice(0, -".json".length)).then(
        (answer) => answers.push(answer),
        (error: unknown) => notices.push((error as Error).message),
      );
    }
    return { answers: answers.sort((a, b) => b.asked.localeCompare(a.asked)), notices };
  }

  remove(recording: string, id: string): Promise<void> {
    return rm(this.#fileOf(recording, id), { force: true });
  }

  #folderOf(recording: string): string {
    return join(this.home, createHash("sha256").update(normalize(recording)).digest("hex").slice(0, 24));
  }

  #fileOf(recording: string, id: string): string {
    return join(this.#folderOf(recording), `${id}.json`);
  }
}
