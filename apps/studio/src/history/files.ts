// The answers that have been given, a file each, so that writers never conflict.
import { readFile, rm, rmdir } from "node:fs/promises";
import { basename, join, normalize } from "node:path";
import { FileFormat, hasCode, messageOf, namesIn, writePrivately } from "@surgkit/base/internal";
import { isProvenance, type Provenance } from "@surgkit/video";
import { z } from "zod";
import { answerSchema } from "../answer-schemas.js";
import { digest } from "../digest.js";

const sourceSchema = z.object({
  id: z.string(),
  /** A copy that is trimmed has the same id. */
  frameCount: z.int(),
  /** One for each of the answer's frames. An answer of version 1 may have been given under masks that nobody knows. */
  digests: z.array(z.object({ picture: z.string(), pixels: z.string().optional() })),
  /** The pictures of the time that the answer speaks of. Earlier versions lack it. */
  spokenOf: z.custom<Provenance>(isProvenance).optional(),
});
const entrySchema = z.object({ recording: z.string(), source: sourceSchema.nullable(), answer: answerSchema });

const NEVER_VALIDATED = "This is not established. It was asked of a model that had not been validated.";

/** Until version 3, a model's own words were the answer. What is damaged is left for the schema to report. */
function asGuess(stored: unknown): object {
  const { answer: guess, span, ...rest } = { ...(stored as Record<string, unknown>) };
  const view = { spans: [span], why: "as was asked" };
  return {
    span,
    ...rest,
    answer: NEVER_VALIDATED,
    source: "none",
    value: null,
    evidence: [span],
    guess: guess ?? null,
    view,
  };
}

const FORMAT = new FileFormat({
  name: "surgkit-studio-answer",
  version: 3,
  schema: entrySchema,
  migrations: {
    // Version 1 did not record the footage.
    1: (contents) => ({ ...contents, source: null }),
    2: (contents) => ({ ...contents, answer: asGuess(contents.answer) }),
  },
});

/** The footage that an answer was about. */
export type Source = z.infer<typeof sourceSchema>;
export type HistoryEntry = z.infer<typeof entrySchema> & { file: string };
type Footage = Pick<Source, "id" | "frameCount">;

const keyOfName = (recording: string): string => digest(normalize(recording));
const keyOfFootage = ({ id, frameCount }: Footage): string => digest(`${id} ${frameCount}`);

/** A file is `NAME.FOOTAGE.ANSWER.json`, so that either finds it. One of version 1 is `NAME/ANSWER.json`. */
export class History {
  constructor(private readonly home: string) {}

  /** `replaced` is the file that held it before. */
  async save(
    { recording, answer, source }: Omit<HistoryEntry, "file"> & { source: Source },
    replaced?: string,
  ): Promise<void> {
    const file = join(this.home, `${keyOfName(recording)}.${keyOfFootage(source)}.${answer.id}.json`);
    await writePrivately(file, JSON.stringify(FORMAT.stamp({ recording, source, answer })));
    if (replaced === undefined || replaced === file) return;
    await rm(replaced, { force: true });
    // It stays if it holds others.
    await rmdir(join(this.home, keyOfName(recording))).catch(() => undefined);
  }

  /** Those asked under this name or about this footage, the latest first. `id` picks one. */
  async read(
    recording: string,
    footage: Footage | undefined,
    id = "",
  ): Promise<{ saved: HistoryEntry[]; notices: string[] }> {
    const keys = [keyOfName(recording), footage && keyOfFootage(footage)];
    const files = await this.#files(recording, id, (name) => name.split(".").some((key, i) => key === keys[i]));
    // A kill between saving and removing leaves an answer twice. The newer version comes last.
    const [saved, notices] = [new Map<string, HistoryEntry>(), [] as string[]];
    for (const file of files) {
      const problem = `The answer in ${file} cannot be read`;
      try {
        const own = FORMAT.parse(JSON.parse(await readFile(file, "utf8")), { file: problem });
        saved.set(own.answer.id, { ...own, file });
      } catch (error) {
        const cause = error instanceof SyntaxError ? "it is not JSON" : messageOf(error);
        notices.push(hasCode(error, "BAD_DATA") ? cause : `${problem}: ${cause}.`);
      }
    }
    return { saved: [...saved.values()].sort((a, b) => b.answer.asked.localeCompare(a.answer.asked)), notices };
  }

  async remove(recording: string, id: string): Promise<void> {
    for (const file of await this.#files(recording, id, () => true)) await rm(file, { force: true });
  }

  async #files(recording: string, id: string, isWanted: (name: string) => boolean): Promise<string[]> {
    const older = join(this.home, keyOfName(recording));
    return [
      ...(await namesIn(older)).map((name) => join(older, name)),
      ...(await namesIn(this.home)).filter(isWanted).map((name) => join(this.home, name)),
    ].filter((file) => basename(file).endsWith(`${id}.json`));
  }
}
