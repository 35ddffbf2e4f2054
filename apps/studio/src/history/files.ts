// The answers that have been given, a file each, so that no two writers meet.
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm, rmdir } from "node:fs/promises";
import { basename, join, normalize } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import { digest } from "../digest.js";
import { answerSchema } from "../schemas.js";
import { PRIVATE } from "../state.js";

const FORMAT = "surgkit-studio-answer";

const sourceSchema = z.object({
  id: z.string(),
  /** A copy that is trimmed has the same id. */
  frameCount: z.int(),
  /** One for each of the answer's frames. An answer of version 1 may have been given under masks that nobody knows. */
  digests: z.array(z.object({ picture: z.string(), pixels: z.string().optional() })),
});
const common = { format: z.literal(FORMAT), recording: z.string(), answer: answerSchema };
const fileSchema = z.discriminatedUnion(
  "version",
  [
    z.object({ ...common, version: z.literal(1), source: z.undefined().optional() }),
    z.object({ ...common, version: z.literal(2), source: sourceSchema }),
  ],
  "it is from a newer Surgkit, so upgrade to read it",
);

/** The footage that an answer was about. */
export type Source = z.infer<typeof sourceSchema>;
export type Saved = Pick<z.infer<typeof fileSchema>, "recording" | "answer" | "source"> & { file: string };
type Footage = Pick<Source, "id" | "frameCount">;

const keyOfName = (recording: string): string => digest(normalize(recording));
const keyOfFootage = ({ id, frameCount }: Footage): string => digest(`${id} ${frameCount}`);
const namesIn = async (folder: string): Promise<string[]> =>
  existsSync(folder) ? (await readdir(folder)).filter((name) => name.endsWith(".json")) : [];

/** A file is `NAME.FOOTAGE.ANSWER.json`, so that either finds it. One of version 1 is `NAME/ANSWER.json`. */
export class History {
  constructor(private readonly home: string) {}

  /** `replaced` is the file that held it before. */
  async save(
    { recording, answer, source }: Omit<Saved, "file"> & { source: Source },
    replaced?: string,
  ): Promise<void> {
    const file = join(this.home, `${keyOfName(recording)}.${keyOfFootage(source)}.${answer.id}.json`);
    await mkdir(this.home, { recursive: true, mode: PRIVATE.folder });
    await writeFileAtomic(file, JSON.stringify({ format: FORMAT, version: 2, recording, source, answer }), {
      mode: PRIVATE.file,
    });
    if (replaced === undefined || replaced === file) return;
    await rm(replaced, { force: true });
    // It stays if it holds others.
    await rmdir(join(this.home, keyOfName(recording))).catch(() => undefined);
  }

  /** Those asked under this name or about this footage, the latest first. `id` picks one. */
  async read(recording: string, footage: Footage | undefined, id = ""): Promise<{ saved: Saved[]; notices: string[] }> {
    const keys = [keyOfName(recording), footage && keyOfFootage(footage)];
    const files = await this.#files(recording, id, (name) => name.split(".").some((key, i) => key === keys[i]));
    // A kill between saving and removing leaves an answer twice. The newer version comes last.
    const [saved, notices] = [new Map<string, Saved>(), [] as string[]];
    for (const file of files) {
      try {
        const own = fileSchema.parse(JSON.parse(await readFile(file, "utf8")));
        saved.set(own.answer.id, { ...own, file });
      } catch (error) {
        const cause =
          error instanceof z.ZodError
            ? error.issues[0]!.message
            : error instanceof SyntaxError
              ? "it is not JSON"
              : (error as Error).message;
        notices.push(`The answer in ${file} cannot be read: ${cause}.`);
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
