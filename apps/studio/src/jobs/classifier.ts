import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { loadVideoMae, writeTimeline, type VideoMae } from "@surgkit/videomae";
import { signatureOf } from "../folder/folder.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { startEngine } from "./engine.js";

/** Unsmoothed, a phase flickers into segments too short to click. */
const SMOOTHING_SECONDS = 15;

export type ClassifierJobs = {
  /** Returns the file in `cache` that holds it. */
  timeline: (input: { path: string; cache: string }, task: JobTask) => Promise<string>;
};

export function createJobs(config: Config): ClassifierJobs {
  const name = config.classifier!;
  let model: VideoMae | undefined;
  const signature = signatureOf([name, join(name, "model.safetensors")]);
  return {
    async timeline({ path, cache }, task) {
      const file = join(
        cache,
        `${createHash("sha256")
          .update(name + (await signature))
          .digest("hex")
          .slice(0, 16)}.json`,
      );
      if (existsSync(file)) return file;
      model ??= await loadVideoMae({ engine: await startEngine(config), model: name, ...task });
      await writeTimeline(file, await model.classify(path, { smooth: SMOOTHING_SECONDS, ...task }));
      return file;
    },
  };
}
