// Tells whether clips would give other pixels than before, without decoding them.
import { createHash, type Hash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import type { Engine } from "@surgkit/core";
import { gather, prefetched } from "@surgkit/core/internal";
import { listSources } from "@surgkit/video";
import { IMAGE_EXTENSION } from "@surgkit/video/internal";
import { distinct, type VideoClip } from "./clip.js";

const FILES_AT_ONCE = 16;

async function addFile(hash: Hash, file: string): Promise<void> {
  for await (const chunk of createReadStream(file)) hash.update(chunk as Buffer);
}

/** Hashes recordings, with the manifests that may mask them. Folders' names are left out, so that data may move. */
export class Contents {
  readonly #manifests = new Map<string, Promise<Buffer[]>>();

  /** Undefined for what cannot be read. Whoever decodes it says why. */
  async hashOf(video: string): Promise<string | undefined> {
    try {
      const [hash, sources] = [createHash("sha256"), await listSources(video)];
      if (!sources.includes(video)) await addFile(hash, video);
      for (const source of sources) await this.#add(hash, source);
      return hash.digest("hex");
    } catch {
      return undefined;
    }
  }

  async #add(hash: Hash, source: string): Promise<void> {
    // Manifests apply from beside a link and from beside its target. Which of them do depends on the file's name.
    for (const place of distinct([join(await realpath(dirname(source)), basename(source)), await realpath(source)])) {
      for (const manifest of await this.#manifestsIn(dirname(place))) hash.update(manifest).update(basename(place));
    }
    if (!(await stat(source)).isDirectory()) return addFile(hash, source);
    const frames = (await readdir(source)).filter((name) => IMAGE_EXTENSION.test(name));
    for (const name of frames.sort()) await addFile(hash.update(name), join(source, name));
  }

  #manifestsIn(folder: string): Promise<Buffer[]> {
    const read = async (): Promise<Buffer[]> => {
      const names = (await readdir(folder)).filter((name) => /\.surgkit\.json$/i.test(name));
      return Promise.all(names.sort().map((name) => readFile(join(folder, name))));
    };
    if (!this.#manifests.has(folder)) this.#manifests.set(folder, read());
    return this.#manifests.get(folder)!;
  }
}

/** Of the rows and of all that their files hold. The ranks share the reading, so every one must call this. */
export async function digestOf(
  lists: readonly (readonly VideoClip[])[],
  { engine, signal, onProgress }: TaskOptions & { engine: Engine },
): Promise<string> {
  const [videos, contents] = [distinct(lists.flat().map(({ video }) => video)), new Contents()];
  const own = videos.filter((_, i) => i % engine.ranks === engine.rank);
  const hashes: string[] = [];
  for await (const content of prefetched(own, (video) => contents.hashOf(video), FILES_AT_ONCE, signal)) {
    signal?.throwIfAborted();
    hashes.push(content ?? "");
    onProgress?.({ stage: "Checking clips", done: hashes.length, total: own.length, unit: "files" });
  }
  const shares = gather(engine, hashes);
  const byVideo = new Map(videos.map((video, i) => [video, shares[i % engine.ranks]![Math.floor(i / engine.ranks)]]));
  const hash = createHash("sha256");
  for (const clips of lists) {
    hash.update(`${clips.length}`);
    for (const { id, video, labels, dataset, frameSeconds, padding } of clips)
      hash.update(JSON.stringify([id, byVideo.get(video), labels, dataset, frameSeconds, padding]));
  }
  return hash.digest("hex").slice(0, 16);
}
