// Which footage each recording is. An id is kept for as long as its files are unchanged, so that listing opens no video.
import { statSync } from "node:fs";
import { join, relative } from "node:path";
import { FileFormat, writePrivately } from "@surgkit/base/internal";
import { identifyRecording, listSources, type RecordingIds } from "@surgkit/video";
import { z } from "zod";
import { MANIFEST } from "../folder/folder.js";
import { perStudio } from "../labels/per-studio.js";
import type { Config } from "../options.js";

const knownSchema = z.object({ signature: z.string(), id: z.string(), sourceIds: z.array(z.string()) });
type Known = z.infer<typeof knownSchema>;

const FORMAT = new FileFormat({
  name: "surgkit-recording-ids",
  version: 1,
  schema: z.object({ recordings: z.array(z.tuple([z.string(), knownSchema])) }),
});

/** A manifest's own exclusions change nothing of which footage it joins. */
async function signatureOf(path: string): Promise<string> {
  const files = (MANIFEST.test(path) ? await listSources(path) : [path]).map((file) => statSync(file));
  return files.map(({ ino, size, mtimeMs, ctimeMs }) => `${ino} ${size} ${mtimeMs} ${ctimeMs}`).join();
}

/** Of its first file, which a rename or a move leaves as it is. A folder of frames has none. */
export async function bytesOf(path: string): Promise<number> {
  const status = statSync(MANIFEST.test(path) ? (await listSources(path))[0]! : path);
  return status.isDirectory() ? 0 : status.size;
}

class Identities {
  readonly #file: string;
  readonly #known: Promise<Map<string, Known>>;
  #isChanged = false;

  constructor(private readonly config: Config) {
    this.#file = join(config.state, "recording-ids.json");
    this.#known = FORMAT.read(this.#file).then(
      ({ recordings }) => new Map(recordings),
      () => new Map(),
    );
  }

  async of(path: string): Promise<RecordingIds> {
    const [known, signature] = [await this.#known, await signatureOf(path)];
    const name = this.#nameOf(path);
    if (known.get(name)?.signature !== signature) {
      const { id, sourceIds } = await identifyRecording(path);
      known.set(name, { signature, id, sourceIds });
      this.#isChanged = true;
    }
    return known.get(name)!;
  }

  /** Of the footage that was last seen at this path, whatever is there now. */
  async lastAt(path: string): Promise<string | undefined> {
    return (await this.#known).get(this.#nameOf(path))?.id;
  }

  /** It only saves time, so a failure is no fault. */
  async keep(): Promise<void> {
    if (!this.#isChanged) return;
    this.#isChanged = false;
    const others = await FORMAT.read(this.#file).catch(() => ({ recordings: [] }));
    const recordings = [...new Map([...others.recordings, ...(await this.#known)])];
    await writePrivately(this.#file, JSON.stringify(FORMAT.stamp({ recordings }))).catch(() => undefined);
  }

  #nameOf(path: string): string {
    const { folder } = this.config;
    return path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : relative(folder, path);
  }
}

export const identitiesOf = perStudio((config) => new Identities(config));
