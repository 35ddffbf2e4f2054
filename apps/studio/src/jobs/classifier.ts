import { join } from "node:path";
import { openRecording, type FrameRef, type Recording } from "@surgkit/video";
import { loadVideoMae, writeTimeline, type VideoMae } from "@surgkit/videomae";
import { signatureOf } from "../folder/folder.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { ArtifactCache } from "./artifact-cache.js";
import { startEngine } from "./engine.js";

/** Unsmoothed, a phase flickers into segments too short to click. */
const SMOOTHING_SECONDS = 15;
const SAMPLES = 64;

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

export function createJobs(config: Config): ClassifierJobs {
  const [name, artifacts] = [config.classifier!, new ArtifactCache(config)];
  let model: VideoMae | undefined;
  const signature = signatureOf([name, join(name, "model.safetensors")]);
  return {
    async timeline({ path, version }, task) {
      const about = ["timeline", name, await signature, SMOOTHING_SECONDS, path, version];
      const bytes = await artifacts.hold(JSON.stringify(about), async () => {
        const recording = await openRecording(path, task);
        const wanted = { recording, frames: sourceFramesOf(recording), about, ending: ".json", lasting: true };
        return artifacts.make(wanted, async (file) => {
          model ??= await loadVideoMae({ engine: await startEngine(config), model: name, ...task });
          await writeTimeline(file, await model.classify(path, { smooth: SMOOTHING_SECONDS, ...task }));
        });
      });
      return new TextDecoder().decode(bytes);
    },
  };
}
