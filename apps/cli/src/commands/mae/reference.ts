import { invalidArgument } from "@surgkit/base/internal";
import type { Dataset } from "@surgkit/datasets";
import { openRecording, type OpenOptions } from "@surgkit/video";
import type { TrueSpan } from "@surgkit/videomae";
import { recordsOf } from "./records.js";

/** A frame's label holds until the next labelled frame, and for at most this long. */
const LONGEST_HOLD = 1;

/** What a dataset says of one recording and one task, and how the dataset opens that recording. */
export async function referenceFor(
  dataset: Dataset,
  given: string,
  { operation, task, ...options }: OpenOptions & { operation?: string; task: string },
): Promise<{ video: string; operation: string; reference: TrueSpan[] } & Pick<OpenOptions, "fps" | "prefix">> {
  const { records: all, video } = await recordsOf(dataset, given, operation, options);
  const records = all.filter(({ labels }) => Object.hasOwn(labels, task));
  if (!records[0]) {
    const tasks = new Set(all.flatMap(({ labels }) => Object.keys(labels)));
    throw invalidArgument(
      `${dataset.path} has no labels of ${task} for ${video}. Choose from ${[...tasks].join(", ")} with --task.`,
    );
  }
  const { kind, fps, prefix } = records[0].footage;
  const opening = kind === "frames" ? { fps: options.fps ?? fps, prefix } : {};
  const untimed = records.some(({ frame, time }) => frame !== undefined && time === undefined);
  const recording = untimed ? await openRecording(video, { ...options, ...opening }) : undefined;
  const times = new Map(recording?.sample(recording.frameCount).map(({ index, time }) => [index, time]));
  const starts = records.map(({ frame, time }) => time ?? times.get(frame!));
  const reference = records.flatMap(({ labels, span, frame }, i): TrueSpan | [] => {
    const from = starts[i];
    if (frame === undefined) return { span: span ?? { from: 0, to: Infinity }, labels: labels[task]! };
    // A frame without a time is absent or excluded.
    if (from === undefined) return [];
    return { span: { from, to: Math.min(from + LONGEST_HOLD, starts[i + 1] ?? Infinity) }, labels: labels[task]! };
  });
  return { video, operation: records[0].operation, reference, ...opening };
}
