// Tells that opening a recording would give what it gave before, at a cost that does not grow with a video's length.
// It looks at all that `openRecording` and `refresh` read: the files, the footage's records, every other location in
// those, and the manifests that concern any of them. Whatever they come to read besides must be added here.
import { existsSync, readdirSync, realpathSync, statSync, type BigIntStats } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { distinct, getOrInsert } from "@surgkit/base/internal";
import { footageOf } from "../derived/origin.js";
import { ignoreFault } from "../errors.js";
import { isSettled, signatureOf } from "../file/index-cache.js";
import { digestOf } from "../identity/picture-digest.js";
import { surveyManifests } from "../manifest/finder.js";
import { readManifest } from "../manifest/manifest.js";
import { listSources } from "../open.js";
import { internalsOf, type Recording } from "../recording.js";
import { footageId } from "../source.js";
import { readingsIn, readRecordAtOnce } from "./record.js";

/** The ids under which anything may be hidden of it. */
export const footageIdsOf = (recording: Recording): string[] =>
  distinct(internalsOf(recording).parts.flatMap(({ source }) => [footageId(source), ...source.origins.map(footageOf)]));

const real = (path: string): string => (existsSync(path) ? realpathSync.native(path) : resolve(path));

/** It reads each folder's manifests once, so take a new one to see those that were saved since. */
export class OpeningStamps {
  readonly #folders = new Map<string, ReturnType<typeof surveyManifests>>();

  /** `ids` are the recording's `footageIdsOf`. Undefined where only opening can tell. */
  stampOf(path: string, ids: readonly string[]): Promise<string | undefined> {
    // Opening meets the same fault, and explains it.
    return this.#stampOf(path, ids).catch(() => undefined);
  }

  async #stampOf(path: string, ids: readonly string[]): Promise<string | undefined> {
    const isManifest = /\.json$/i.test(path);
    const sources = (isManifest ? await listSources(path) : [path]).map((source) => resolve(source));
    const records = await Promise.all(ids.map(readRecordAtOnce));
    const places = new Set([...sources, ...records.flatMap(({ locations }) => locations.map(({ path }) => path))]);
    const manifests = new Set(records.flatMap(readingsIn).map(({ manifest }) => manifest));
    if (isManifest) manifests.add(resolve(path));
    for (const place of places) for (const manifest of await this.#manifestsBeside(place)) manifests.add(manifest);
    const said: unknown[] = [];
    for (const file of manifests) {
      const manifest = await readManifest(file).catch(ignoreFault);
      for (const { source } of manifest?.copied ?? []) manifests.add(source);
      // A span falls on a file by the lengths of those before it.
      for (const listed of manifest?.files ?? []) places.add(listed.path);
      said.push(manifest);
    }
    const statusOf = (file: string): BigIntStats | undefined => statSync(file, { bigint: true, throwIfNoEntry: false });
    const files = [...places, ...manifests];
    const statuses = files.map(statusOf);
    for (const [rank, source] of distinct(sources).entries()) {
      if (!statuses[rank]?.isDirectory()) continue;
      for (const name of readdirSync(source)) statuses.push(statusOf(join(source, name)));
    }
    if (statuses.some((status) => status && !isSettled(status))) return undefined;
    return digestOf([records, said, files, statuses.map((status) => status && signatureOf(status))]);
  }

  /** Beside the path, and beside what it links to. */
  async #manifestsBeside(place: string): Promise<string[]> {
    const [target, found] = [real(place), [] as string[]];
    for (const name of target === place ? [target] : [join(real(dirname(place)), basename(place)), target]) {
      const folder = dirname(name);
      if (!this.#folders.has(folder) && !existsSync(folder)) continue;
      const concerning = await getOrInsert(this.#folders, folder, () => surveyManifests(folder));
      found.push(...concerning(basename(name), target));
    }
    return found;
  }
}
