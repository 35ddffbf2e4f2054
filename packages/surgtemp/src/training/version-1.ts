// Runs of version 1 knew their recordings by their files' sizes, which a replacement may share.
import { stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { invalidArgument } from "@surgkit/base/internal";
import type { TrainingRun } from "@surgkit/core/training";
import type { Recording } from "@surgkit/video";
import { internalsOf } from "@surgkit/video/internal";
import { shortDigest } from "./digests.js";
import type { PreparedRun } from "./plan.js";

/** What such a run recorded. One that has steps left is refused unless its files are untouched since its checkpoint. */
export async function recordingsInVersion1({ samples, validation }: PreparedRun, saved: TrainingRun): Promise<string> {
  const checkpoint = saved.step < saved.totalSteps ? (await stat(saved.weights.latest)).mtimeMs : Infinity;
  const all = [...samples, ...validation].map(({ recording }) => recording);
  const digests = new Map<Recording, string>();
  for (const recording of new Set(all)) {
    const parts: unknown[] = [];
    for (const { source, place, allowed, masks, crop } of internalsOf(recording).parts) {
      const files = source.names?.map((name) => join(source.path, name)) ?? [source.path];
      const found = await Promise.all(files.map((file) => stat(file)));
      // Unlike the time of modification, this one cannot be copied along with a file.
      if (found.some(({ ctimeMs }) => ctimeMs > checkpoint)) {
        const problem = `An earlier Surgkit left a run unfinished in ${dirname(saved.weights.latest)}, and ${source.path} has been changed, moved or copied since`;
        throw invalidArgument(`${problem}. That run records too little to tell which, so train into another folder.`);
      }
      parts.push([place, allowed, masks, crop, found.map(({ size }) => size)]);
    }
    digests.set(recording, shortDigest(parts));
  }
  return shortDigest(all.map((recording) => digests.get(recording)));
}
