import { join } from "node:path";
import { openRecording, readExclusions, type FrameRef, type Recording, type Span } from "@surgkit/video";
import { loadVideoMae, writeTimeline, type Timeline, type VideoMae } from "@surgkit/videomae";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { signatureOf } from "../signature.js";
import { ArtifactCache } from "./artifact-cache.js";
import { startEngine } from "./engine.js";

/** Unsmoothed, a phase flickers into segments too short to click. */
const SMOOTHING_SECONDS = 15;
const SAMPLES = 64;
/** Between a sparse folder's frames. Nothing is said of a longer gap. */
const LONGEST_GAP_SECONDS = 60;

export type ClassifierJobs = {
  /** Returns its JSON. */
  timeline: (input: { path: string; version: string }, task: JobTask) => Promise<string>;
};

/**
 * Frames that tie the timeline to its footage, with both ends of each allowed run, so that any exclusion purges it.
 * Naming every frame would read the whole file.
 */
function sourceFramesOf(recording: Recording): FrameRef[] {
  const all = recording.sample(recording.frameCount);
  const step = Math.ceil(all.length / SAMPLES);
  return all.filter(
    ({ index }, i) => i % step === 0 || all[i - 1]?.index !== index - 1 || all[i + 1]?.index !== index + 1,
  );
}

/** A sparse folder gets a segment for each frame. Those of a class are joined where no step and no exclusion lies between. */
function stretchesOf({ steps, segments }: Timeline, hidden: readonly Span[]): Timeline["segments"] {
  const nextStart = new Map(steps.map(({ span }, i) => [span.to, steps[i + 1]?.span.from]));
  const stretches: Timeline["segments"] = [];
  const latest = new Map<string, { stretch: Timeline["segments"][number]; seconds: number }>();
  for (const own of segments) {
    const { from, to } = own.span;
    const last = latest.get(own.label);
    const end = last?.stretch.span.to ?? -Infinity;
    const isHidden = hidden.some((span) => span.from < from && span.to > end);
    if (last && nextStart.get(end) === from && from - end <= LONGEST_GAP_SECONDS && !isHidden) {
      last.seconds += to - from;
      last.stretch.confidence += ((own.confidence - last.stretch.confidence) * (to - from)) / last.seconds;
      last.stretch.span.to = to;
    } else {
      stretches.push(structuredClone(own));
      latest.set(own.label, { stretch: stretches.at(-1)!, seconds: to - from });
    }
  }
  return stretches;
}

export function createJobs(config: Config): ClassifierJobs {
  const [name, artifacts] = [config.classifier!, new ArtifactCache(config)];
  let model: VideoMae | undefined;
  const signature = signatureOf([name, join(name, "model.safetensors")]);
  return {
    async timeline({ path, version }, task) {
      const about = ["timeline", name, signature, SMOOTHING_SECONDS, LONGEST_GAP_SECONDS, path, version];
      const bytes = await artifacts.hold(JSON.stringify(about), async () => {
        const recording = await openRecording(path, task);
        const wanted = { recording, frames: sourceFramesOf(recording), about, ending: ".json", lasting: true };
        return artifacts.make(wanted, async (file) => {
          model ??= await loadVideoMae({ engine: await startEngine(config), model: name, ...task });
          const timeline = await model.classify(path, { smooth: SMOOTHING_SECONDS, ...task });
          const { hidden } = await readExclusions(recording);
          await writeTimeline(file, { ...timeline, segments: stretchesOf(timeline, hidden) });
        });
      });
      return new TextDecoder().decode(bytes);
    },
  };
}
