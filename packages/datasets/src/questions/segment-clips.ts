import { existsSync } from "node:fs";
import { join } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { checkInteger, digestJson, groupBy, invalidArgument } from "@surgkit/base/internal";
import { cutClips, fingerprintOf, openRecording, type Cut, type FrameRef } from "@surgkit/video";
import { countBelow } from "@surgkit/video/internal";
import { removeFiles } from "../building/output-folder.js";
import type { Question } from "../records/question.js";

/** That of LLaVA-Video's tower. */
const SHORT_SIDE = 384;
const CLIP_NAME = /^[0-9a-f]{16}\.mp4$/;

/** Frames spread over `shown`, at the rate at which they were filmed where that is a frame a second or more. */
function spreadFrames(shown: readonly FrameRef[], most: number): Pick<Cut, "frames" | "fps"> {
  const count = Math.min(most, shown.length);
  const frames = Array.from(
    { length: count },
    (_, i) => shown[Math.floor((i * (shown.length - 1)) / (count - 1 || 1))]!,
  );
  const rate = (count - 1) / (frames.at(-1)!.time - frames[0]!.time);
  return { frames, fps: Math.min(240, Math.max(1, rate || 1)) };
}

async function cutOne(
  folder: string,
  questions: readonly Question[],
  most: number,
  signal?: AbortSignal,
): Promise<[Question, string][]> {
  const recording = await openRecording(questions[0]!.video, { signal });
  const [fingerprint, all] = [await fingerprintOf(recording), recording.sample(recording.frameCount)];
  const times = all.map(({ time }) => time);
  const cuts = new Map<string, Cut>();
  const clips = questions.map((question): [Question, string] => {
    const { id, span = { from: 0, to: Infinity } } = question;
    const shown = all.slice(countBelow(times, span.from), countBelow(times, span.to));
    if (shown.length === 0)
      throw invalidArgument(`${recording.path} has no frame in the span of "${id}". Remove that pair.`);
    const cut = spreadFrames(shown, most);
    const name = digestJson([fingerprint, cut]);
    const path = join(folder, `${name.slice(0, 16)}.mp4`);
    if (!existsSync(path)) cuts.set(path, { ...cut, path });
    return [question, path];
  });
  await cutClips(recording, [...cuts.values()], { shortSide: SHORT_SIDE, signal });
  return clips;
}

/** Gives each question a clip in `folder`. An earlier run's clips are kept unless their frames or masks have changed. */
export async function cutSegments(
  folder: string,
  questions: readonly Question[],
  options: { frames?: number } & TaskOptions,
): Promise<Map<Question, string>> {
  const { frames = 64, signal, onProgress } = options;
  checkInteger("frames", frames, 1);
  const clips = new Map<Question, string>();
  for (const own of groupBy(questions, ({ video }) => video).values()) {
    for (const [question, path] of await cutOne(folder, own, frames, signal)) clips.set(question, path);
    onProgress?.({ stage: "Cutting clips", done: clips.size, total: questions.length, unit: "questions" });
  }
  await removeFiles(folder, CLIP_NAME, clips.values());
  return clips;
}
