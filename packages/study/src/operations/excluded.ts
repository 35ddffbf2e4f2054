// Takes out of what is known of an operation the time that its recording hides.
import { existsSync } from "node:fs";
import type { TaskOptions } from "@surgkit/base";
import { hasCode, inputFault, some } from "@surgkit/base/internal";
import type { Footage } from "@surgkit/datasets";
import { outside, unite, within, without } from "@surgkit/timeline/format/internal";
import { openRecording, readExclusions } from "@surgkit/video";
import { NothingAllowed, readManifest } from "@surgkit/video/internal";
import type { KnownOperation } from "./known.js";

type Hidden = Pick<KnownOperation, "excluded" | "duration"> & { problem?: string };

async function hiddenOf({ path, kind, fps, prefix }: Footage, { signal }: TaskOptions): Promise<Hidden> {
  try {
    const recording = await openRecording(path, { signal, ...(kind === "frames" && { fps, prefix }) });
    return { excluded: (await readExclusions(recording)).hidden, duration: recording.duration };
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof NothingAllowed || hasCode(error, "EXCLUDED_FOOTAGE"))
      return { excluded: [{ from: 0, to: Infinity }] };
    const { message: problem } = inputFault(error);
    // Its own manifest can be read without the video.
    const manifest = /\.json$/i.test(path) ? path : `${path}.surgkit.json`;
    return { excluded: existsSync(manifest) ? unite((await readManifest(manifest)).exclude) : [], problem };
  }
}

function cut(operation: KnownOperation): void {
  const { excluded, tasks, labels } = operation;
  const allowed = outside(excluded);
  for (const task of Object.values(tasks)) {
    task.segments = within(task.segments, allowed);
    [task.covered, task.predicted] = [without(task.covered, excluded), without(task.predicted, excluded)];
  }
  operation.labels = Object.fromEntries(Object.entries(labels).map(([name, spans]) => [name, within(spans, allowed)]));
}

/** No picture is decoded. A recording that cannot be opened does not keep its labels from being used. */
export async function applyExclusions(
  operations: readonly KnownOperation[],
  warnings: string[],
  task: TaskOptions,
): Promise<void> {
  const atHand = operations.filter(({ footage }) => footage && footage.kind !== "image");
  const unchecked: [name: string, problem: string][] = [];
  for (const [done, operation] of atHand.entries()) {
    task.onProgress?.({ stage: "Checking exclusions", done, total: atHand.length, unit: "operations" });
    const { problem, ...hidden } = await hiddenOf(operation.footage!, task);
    Object.assign(operation, hidden);
    if (hidden.excluded.length > 0) cut(operation);
    if (problem) unchecked.push([operation.name, problem]);
  }
  if (unchecked.length === 0) return;
  const names = some(unchecked.map(([name]) => name));
  warnings.push(
    `The recordings of ${names} cannot be opened, so only the manifests beside them say what is excluded. ${unchecked[0]![1]}`,
  );
}
