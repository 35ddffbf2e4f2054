// Takes out of what is known of an operation the time that its recording hides.
import { existsSync } from "node:fs";
import type { TaskOptions } from "@surgkit/base";
import { hasCode, inputFault, some } from "@surgkit/base/internal";
import type { Footage } from "@surgkit/datasets";
import { outside, unite, within, without } from "@surgkit/timeline/format/internal";
import { openRecording, readExclusions, type Span } from "@surgkit/video";
import { NothingAllowed, readManifest } from "@surgkit/video/internal";
import type { KnownOperation, KnownTask } from "./known.js";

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

/** A copy of the operation that says nothing of the `hidden` time. */
export function withoutTime(operation: KnownOperation, hidden: readonly Span[]): KnownOperation {
  if (hidden.length === 0) return { ...operation };
  const allowed = outside(hidden);
  const tasks = Object.entries(operation.tasks).map(([name, task]): [string, KnownTask] => {
    const [covered, predicted] = [without(task.covered, hidden), without(task.predicted, hidden)];
    return [name, { ...task, segments: within(task.segments, allowed), covered, predicted }];
  });
  const labels = Object.entries(operation.labels).map(([name, spans]) => [name, within(spans, allowed)] as const);
  const excluded = unite([...operation.excluded, ...hidden]);
  return { ...operation, excluded, tasks: Object.fromEntries(tasks), labels: Object.fromEntries(labels) };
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
    const { problem, excluded, ...rest } = await hiddenOf(operation.footage!, task);
    Object.assign(operation, withoutTime(operation, excluded), rest);
    if (problem) unchecked.push([operation.name, problem]);
  }
  if (unchecked.length === 0) return;
  const names = some(unchecked.map(([name]) => name));
  warnings.push(
    `The recordings of ${names} cannot be opened, so only the manifests beside them say what is excluded. ${unchecked[0]![1]}`,
  );
}
