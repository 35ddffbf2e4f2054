// Which footage each recording is. An id is kept for as long as its files are unchanged, so that listing opens no video.
import { statSync } from "node:fs";
import { join, relative } from "node:path";
import { FileFormat, writePrivately } from "@surgkit/base/internal";
import { identifyClock, identifyRecording, listSources } from "@surgkit/video";
import { z } from "zod";
import { MANIFEST } from "../folder/folder.js";
import { perStudio } from "../labels/per-studio.js";
import type { Config } from "../options.js";
import { signatureOf } from "../signature.js";

const knownSchema = z.object({
  signature: z.string(),
  id: z.string(),
  sourceIds: z.array(z.string()),
  clock: z.string().optional(),
});
type Known = z.infer<typeof knownSchema>;

const FORMAT = new FileFormat({
  name: "surgkit-recording-ids",
  version: 1,
  schema: z.object({ recordings: z.array(z.tuple([z.string(), knownSchema])) }),
});

/** With the manifests that may give it a gap or a rate. */
async function filesOf(path: string): Promise<string[]> {
  const sources = MANIFEST.test(path) ? await listSources(path) : [path];
  return [
    path,
    ...sources.flatMap((source) => (statSync(source).isDirectory() ? [source, `${source}.surgkit.json`] : source)),
  ];
}

/** Of its first file, which a rename or a move leaves as it is. A folder of frames has none. */
export async function bytesOf(path: string): Promise<number> {
  const status = statSync(MANIFEST.test(path) ? (await listSources(path))[0]! : path);
  return status.isDirectory() ? 0 : status.size;
}

const keyOf = (known?: Known): string | undefined => known?.clock && `${known.id}-${known.clock}`;

/** The `id` of the recording whose marks are kept under this key. */
export const idIn = (footage: string): string => footage.split("-")[0]!;

class Identities {
  readonly #file: string;
  readonly #known = new Map<string, Known>();
  #read: { signature: string; done: Promise<void> } | undefined;
  #isChanged = false;

  constructor(private readonly config: Config) {
    this.#file = join(config.state, "recording-ids.json");
  }

  /** Takes in what other processes have found out, such as that a new file is a copy of marked footage. */
  refresh(): Promise<void> {
    const signature = signatureOf([this.#file]);
    if (signature !== this.#read?.signature) this.#read = { signature, done: this.#takeIn() };
    return this.#read.done;
  }

  async #takeIn(): Promise<void> {
    const { recordings } = await FORMAT.read(this.#file).catch(() => ({ recordings: [] }));
    for (const [name, stored] of recordings) {
      const own = this.#known.get(name);
      if (!own) this.#known.set(name, stored);
      else if (own.signature === stored.signature) own.clock ??= stored.clock;
    }
  }

  async of(path: string): Promise<Known> {
    await (this.#read?.done ?? this.refresh());
    const [known, signature] = [this.#known, signatureOf(await filesOf(path))];
    const name = this.#nameOf(path);
    if (known.get(name)?.signature !== signature) {
      const { id, sourceIds } = await identifyRecording(path);
      known.set(name, { signature, id, sourceIds });
      this.#isChanged = true;
    }
    return known.get(name)!;
  }

  /** What its marks are kept under. They are in seconds, and so hold only for footage on the same clock. */
  async footageOf(path: string): Promise<string> {
    const known = await this.of(path);
    if (known.clock === undefined) {
      known.clock = await identifyClock(path);
      this.#isChanged = true;
    }
    return keyOf(known)!;
  }

  /** The same of what was last seen at this path, whatever is there now. */
  async lastAt(path: string): Promise<string | undefined> {
    await (this.#read?.done ?? this.refresh());
    return keyOf(this.#known.get(this.#nameOf(path)));
  }

  /** It only saves time, so a failure is no fault. */
  async keep(): Promise<void> {
    if (!this.#isChanged) return;
    this.#isChanged = false;
    await this.refresh();
    const recordings = [...this.#known];
    await writePrivately(this.#file, JSON.stringify(FORMAT.stamp({ recordings }))).catch(() => undefined);
  }

  #nameOf(path: string): string {
    const { folder } = this.config;
    return path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : relative(folder, path);
  }
}

export const identitiesOf = perStudio((config) => new Identities(config));
