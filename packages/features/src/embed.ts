import { invalidArgument } from "@surgkit/base/internal";
import { openRecording, provenanceOf, type OpenOptions, type Provenance } from "@surgkit/video";
import { checkSeconds, sampleEvery, windowsAround } from "@surgkit/video/internal";
import { validated, type Encoder } from "./encoder.js";
import { Extraction, vectorsOf } from "./extraction.js";
import { Store, type StoreOptions } from "./store.js";

export interface EmbedOptions extends OpenOptions {
  /** How many steps to spread evenly over the frames that may be used, instead of `every`. */
  frames?: number;
  /** Seconds between steps, counted afresh after each gap or exclusion. The default is 1. */
  every?: number;
  /** Where vectors are stored, so that none is made twice: false for nowhere, and by default Surgkit's own store. */
  cache?: boolean | StoreOptions;
}

export interface Embeddings {
  /** In order of time, which is in seconds. A vector holds all that the encoder gave, row by row. */
  steps: { time: number; vector: Float32Array }[];
  /** The footage that they were made from, for `whyWithdrawn` of `@surgkit/video`. */
  footage: Provenance;
  /** What the user should be told, such as an assumed frame rate. */
  notices: string[];
}

/**
 * Embeds a recording: one vector for each sampled frame. An encoder of several frames is given a window around that
 * frame, which never crosses an exclusion. Only what is not in the store is decoded.
 */
export async function embed(encoder: Encoder, path: string, options: EmbedOptions = {}): Promise<Embeddings> {
  const { frames: count, every = 1, cache = true, signal, onProgress } = options;
  if (count !== undefined && options.every !== undefined) throw invalidArgument("Give frames or every, not both.");
  checkSeconds("every", every);
  const store = cache ? new Store(cache === true ? {} : cache) : undefined;
  const extraction = new Extraction(validated(encoder), store);

  const recording = await openRecording(path, options);
  const [allowed, end] = [recording.sample(recording.frameCount), recording.span.to];
  const centres = count === undefined ? sampleEvery(allowed, end, every) : recording.sample(count);
  const windows = windowsAround(allowed, end, centres, encoder).map((indices) => recording.at(indices));

  const steps: Embeddings["steps"] = [];
  for await (const vector of vectorsOf(extraction, recording, windows, { signal })) {
    // A copy, since an encoder may reuse its buffer.
    steps.push({ time: centres[steps.length]!.time, vector: vector.slice() });
    onProgress?.({ stage: "Embedding", done: steps.length, total: centres.length, unit: "steps" });
  }
  const footage = await provenanceOf(recording, windows.flat());
  return { steps, footage, notices: [...recording.notices, ...extraction.notices] };
}
