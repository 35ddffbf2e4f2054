import { checkInteger, formatSeconds, invalidArgument } from "@surgkit/base/internal";
import { openRecording, provenanceOf, type OpenOptions, type Provenance } from "@surgkit/video";
import { checkSeconds, sampleEvery, windowsAround } from "@surgkit/video/internal";
import { checkFeatures, type Encoder } from "./encoder.js";
import { Extraction } from "./extraction.js";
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

/** The same encoder, which refuses NaN and infinity before they can be stored. */
function validated(encoder: Encoder): Encoder {
  if (typeof encoder.id !== "string" || !encoder.id || typeof encoder.encode !== "function")
    throw invalidArgument("An encoder must be an object with an id, a number of frames and an encode function.");
  const { id, frames, frameSeconds } = encoder;
  checkInteger("An encoder's frames", frames, 1);
  if (frameSeconds !== undefined) checkSeconds("An encoder's frameSeconds", frameSeconds);
  return {
    id,
    frames,
    async encode(window, task) {
      const features = checkFeatures(await encoder.encode(window, task));
      if (features.data.every(Number.isFinite)) return features;
      throw invalidArgument(`The encoder "${id}" gave NaN or infinity at ${formatSeconds(window[0]!.time)}.`);
    },
  };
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
  for await (const { data } of extraction.of(recording, windows, { signal })) {
    const [{ time }, width] = [centres[steps.length]!, steps[0]?.vector.length ?? data.length];
    if (data.length !== width) {
      throw invalidArgument(
        `The encoder "${encoder.id}" gave ${data.length} numbers at ${formatSeconds(time)}, and ${width} before that. ` +
          "Every vector must have the same length. If you changed the encoder, change its id too.",
      );
    }
    // A copy, since an encoder may reuse its buffer.
    steps.push({ time, vector: data.slice() });
    onProgress?.({ stage: "Embedding", done: steps.length, total: centres.length, unit: "steps" });
  }
  const footage = await provenanceOf(recording, windows.flat());
  return { steps, footage, notices: [...recording.notices, ...extraction.notices] };
}
