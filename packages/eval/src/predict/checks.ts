// Checks that run before answering, which may take hours, begins.
import { resolve } from "node:path";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { distinct, groupBy, invalidArgument } from "@surgkit/base/internal";
import { refuseWithdrawnClips, type Question } from "@surgkit/datasets";
import { openRecording } from "@surgkit/video";
import { plural, quoteList } from "../phrases.js";
import type { Answerer } from "./answerer.js";

export function checkOutput(out: string, source: unknown): void {
  if (!/\.jsonl$/i.test(out)) throw invalidArgument(`Answers are written as JSON Lines. End ${out} in .jsonl.`);
  if (typeof source === "string" && resolve(source) === resolve(out)) {
    throw invalidArgument(`${out} is the question set itself. Write the answers to another file.`);
  }
}

/** Whether the model was trained or validated on some footage. */
type Exposure = "trained" | "validated" | undefined;

interface VideoInfo {
  duration: number;
  recognised: Exposure;
}

/** Opens every video first, so that a missing one is found now. */
export async function checkVideos(
  questions: readonly Question[],
  answerer: Answerer,
  task: TaskOptions,
): Promise<Map<string, VideoInfo>> {
  const videos = groupBy(questions, ({ video }) => video);
  await refuseWithdrawnClips(videos.keys(), task);
  const videoInfos = new Map<string, VideoInfo>();
  for (const [video, own] of videos) {
    task.onProgress?.({ stage: "Checking the videos", done: videoInfos.size, total: videos.size, unit: "files" });
    const recording = await openRecording(video, { signal: task.signal });
    const { duration } = recording;
    const late = own.find(({ span }) => span && span.from >= duration);
    if (late) throw invalidArgument(`Question "${late.id}" starts after the end of ${video}. Correct its span.`);
    videoInfos.set(video, {
      duration,
      recognised: answerer.checkSeen ? undefined : await answerer.recognise?.(recording),
    });
  }
  return videoInfos;
}

/**
 * Whether the model has seen each question's footage: by its own check, or else by the operation's name, the video's path
 * or the files themselves. `seen` are the operations that it was trained on. Unless `allowSeen`, there must be none.
 */
export async function checkExposure(
  questions: readonly Question[],
  answerer: Answerer,
  videos: ReadonlyMap<string, VideoInfo>,
  options: TaskOptions & { allowSeen?: boolean; key?: string },
): Promise<{ sides: Exposure[]; doubts: string[]; seen: string[] }> {
  const names = { trained: new Set(answerer.trainedOn), validated: new Set(answerer.validatedOn) };
  const sideOf = ({ video, operation = video }: Question): Exposure =>
    (["trained", "validated"] as const).find(
      (side) => names[side].has(operation) || names[side].has(video) || videos.get(video)!.recognised === side,
    );
  const { sides = questions.map(sideOf), doubts = [] } = (await answerer.checkSeen?.(questions, options)) ?? {};
  const trained = questions.filter((_, i) => sides[i] === "trained");
  const seen = distinct(trained.map(({ operation, video }) => operation ?? video)).sort();
  if (seen.length === 0 || options.allowSeen) return { sides, doubts, seen };
  throw new SurgkitError(
    "DATA_LEAK",
    `The model was trained on ${plural(seen.length, "operation")} of this question set (${quoteList(seen)}), so its ` +
      "scores would be too high. Test on other operations, or insist with --allow-seen.",
  );
}
