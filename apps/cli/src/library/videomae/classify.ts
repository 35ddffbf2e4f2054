import { resolve } from "node:path";
import { hasCode, invalidArgument } from "@surgkit/base/internal";
import type { Dataset, RecordingReference } from "@surgkit/datasets";
import { loadVideoMae, writeEmbeddings, writeTimeline } from "@surgkit/videomae";
import type { ClassifyOptions, RecordingEmbeddings, Timeline, VideoMae } from "@surgkit/videomae";
import { startEngine, type ComputeOptions } from "../engines.js";
import { checkWritable } from "../output-paths.js";
import { refuseWithdrawn } from "../withdrawn.js";

export interface ClassifyRecordingOptions extends Omit<ClassifyOptions, "onEmbedding">, ComputeOptions {
  /** A folder, a name on the Hub, or a `.pth` file. */
  model: string;
  /** Files to write the timeline to: `.json`, which `evaluate` reads, `.csv`, `.vtt`, `.label-studio.json`, or `.html` for a page. */
  out?: readonly string[];
  /** A `.safetensors` file to write each step's embedding to. */
  embeddings?: string;
  /** Datasets with the true classes. The recording is found by `operation`, or else by its path or its name. */
  labels?: Dataset | readonly Dataset[];
  /** Which of its labels to take. The default is the model's task. */
  task?: string;
}

async function checkOutputs(video: string, options: ClassifyRecordingOptions): Promise<void> {
  const { out = [], embeddings, causal, smooth } = options;
  if (causal && !smooth) throw invalidArgument("--causal says how to smooth. Give a length with --smooth.");
  for (const file of out) {
    if (!/\.(json|csv|vtt|html)$/i.test(file))
      throw invalidArgument(`--out needs a name that ends in .json, .csv, .vtt or .html, not ${file}.`);
    if (resolve(file) === resolve(video) || /\.surgkit\.json$/i.test(file)) {
      throw invalidArgument(`${file} would be a recording's manifest. Give --out another name.`);
    }
    await checkWritable(file);
  }
  if (embeddings === undefined) return;
  if (!/\.safetensors$/i.test(embeddings))
    throw invalidArgument(`--embeddings needs the name of a .safetensors file, not ${embeddings}.`);
  await checkWritable(embeddings);
}

async function findTruth(
  video: string,
  model: VideoMae,
  options: ClassifyRecordingOptions,
): Promise<ClassifyOptions & { video: string }> {
  const { labels, operation, fps, signal, onProgress } = options;
  const task = options.task ?? model.task ?? options.among?.split("/").at(-2);
  if (labels === undefined) return { video };
  if (task === undefined)
    throw invalidArgument("The model does not record its task. Say which labels to take with --task.");
  const { findLabelled, findReference, readLabels } = await import("@surgkit/datasets");
  const datasets = [labels].flat();
  let [found, failure]: [RecordingReference?, unknown?] = [];
  for (const dataset of datasets) {
    found ??= await findReference(dataset, video, { operation, task, fps, signal, onProgress }).catch(
      (error: unknown) => {
        if (!hasCode(error, "INVALID_ARGUMENT")) throw error;
        failure ??= error;
        return undefined;
      },
    );
  }
  if (found && datasets.length === 1) return found;
  const own = findLabelled(await readLabels(datasets, { signal, onProgress }), found?.operation ?? operation ?? video);
  // Labels that are timed by another file may not fit this one's clock, so only those with no recording go by its name.
  if (own?.labels[task] && (found ?? !own.footage))
    return { video, ...found, operation: own.operation, reference: own.labels[task] };
  if (found) return found;
  throw failure;
}

/**
 * Loads a VideoMAE classifier, and turns a whole recording into a timeline of phases or instruments.
 * A model without classes gives the embeddings instead, where `embeddings` is the only file asked for.
 */
export function classify(
  video: string,
  options: ClassifyRecordingOptions & { embeddings?: undefined },
): Promise<Timeline>;
export function classify(video: string, options: ClassifyRecordingOptions): Promise<Timeline | RecordingEmbeddings>;
export async function classify(
  video: string,
  options: ClassifyRecordingOptions,
): Promise<Timeline | RecordingEmbeddings> {
  const { out = [], embeddings: file, signal, onProgress } = options;
  await checkOutputs(video, options);
  await refuseWithdrawn(video, { signal, onProgress });
  const engine = await startEngine(options);
  using model = await loadVideoMae({ engine, model: options.model, signal, onProgress });

  if (model.classes.length === 0 && file !== undefined && out.length === 0) {
    const embedded = await model.embed(video, options);
    await writeEmbeddings(file, embedded, engine);
    return embedded;
  }
  const embeddings: Float32Array[] = [];
  const onEmbedding = file === undefined ? undefined : (embedding: Float32Array) => void embeddings.push(embedding);
  const { video: labelled, ...truth } = await findTruth(video, model, options);
  const timeline = await model.classify(labelled, { ...options, ...truth, onEmbedding });
  for (const path of out) await writeTimeline(path, timeline);
  const spans = timeline.steps.map(({ span }) => span);
  if (file !== undefined) await writeEmbeddings(file, { spans, embeddings, footage: timeline.footage! }, engine);
  return timeline;
}
