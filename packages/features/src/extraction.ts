import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { formatSeconds, invalidArgument } from "@surgkit/base/internal";
import type { Frame, FrameRef, ReadOptions, Recording } from "@surgkit/video";
import { checkFeatures, stepsOf, type Encoder, type Features } from "./encoder.js";
import { pack, unpack } from "./packing.js";
import type { Store } from "./store.js";

type Window = readonly Pick<FrameRef, "index">[];

/** Where one window's features are kept. Without a store, nothing is. */
export interface Slot {
  exists(): boolean;
  read(): Promise<Features | undefined>;
  write(features: Features): Promise<void>;
}

const NO_SLOT: Slot = { exists: () => false, read: () => Promise.resolve(undefined), write: () => Promise.resolve() };

/** Decodes windows in one pass. A frame that the window before also holds is decoded once. */
async function* decode(
  recording: Recording,
  windows: readonly Window[],
  options: ReadOptions,
): AsyncGenerator<Frame[], void> {
  const indices = windows.map((window) => new Set(window.map(({ index }) => index)));
  const fresh = indices.map((own, i) => [...own].filter((index) => !indices[i - 1]?.has(index)));
  const refs = fresh.flat().map((index) => ({ index }));
  const frames = recording.frames(refs, options)[Symbol.asyncIterator]();
  let previous: Frame[] = [];
  try {
    for (const [i, window] of windows.entries()) {
      const known = new Map(previous.map((frame) => [frame.index, frame]));
      for (const index of fresh[i]!) known.set(index, (await frames.next()).value as Frame);
      yield (previous = window.map(({ index }) => known.get(index)!));
    }
  } finally {
    await frames.return?.();
  }
}

/** One job's use of an encoder. It never evicts its own features, which would leave the same job with no hits the next time. */
export class Extraction {
  /** How many windows' features came from the store. */
  hits = 0;
  /** How many were not kept, because this job alone fills the store. */
  overflow = 0;
  readonly #inUse = new Set<string>();

  constructor(
    readonly encoder: Encoder,
    readonly store?: Store,
  ) {}

  /** What the user should be told about the job so far. */
  get notices(): string[] {
    if (this.overflow === 0) return [];
    return [
      `Embeddings that did not fit the store, and are not saved: ${this.overflow}. Raise SURGKIT_CACHE_GB to keep them.`,
    ];
  }

  /** The features of each window of `encoder.frames` frames, in order. Only windows that are not in the store are decoded. */
  async *of(
    recording: Recording,
    windows: readonly Window[],
    { signal }: TaskOptions = {},
  ): AsyncGenerator<Features, void> {
    const slots: Slot[] = [];
    for (const window of windows) {
      signal?.throwIfAborted();
      if (window.length !== this.encoder.frames)
        throw invalidArgument(`This encoder takes ${this.encoder.frames} frames at once, not ${window.length}.`);
      slots.push(await this.slot(recording, window));
    }
    const isMissing = slots.map((slot) => !slot.exists());
    const unstored = windows.filter((_, i) => isMissing[i]);
    const reading = { signal, resize: stepsOf(this.encoder).resizes };
    const missing = decode(recording, unstored, reading);
    try {
      for (const [i, slot] of slots.entries()) {
        signal?.throwIfAborted();
        const decoded = isMissing[i] ? ((await missing.next()).value as Frame[]) : undefined;
        // Another job may have stored it since, or removed it.
        yield (
          (await slot.read()) ??
          (await this.#encode(slot, decoded ? [decoded] : decode(recording, [windows[i]!], reading), signal))
        );
      }
    } finally {
      await missing.return();
    }
  }

  /** For a caller that decodes elsewhere. `parameters` is any JSON that decides the features besides the encoder and the frames. */
  async slot(recording: Recording, frames: Window, parameters?: unknown): Promise<Slot> {
    const entry = await this.store?.entry(recording, frames, ["features", this.encoder.id, parameters]);
    if (!entry) return NO_SLOT;
    this.#inUse.add(entry.key);
    return {
      exists: () => entry.exists(),
      read: async () => {
        const bytes = await entry.read();
        if (bytes) this.hits++;
        return bytes && unpack(bytes);
      },
      write: async (features) => {
        const isKept = await entry
          .write(pack(checkFeatures(features)), { spare: this.#inUse })
          .catch((cause: unknown) => {
            if (!(cause instanceof SurgkitError) || cause.code === "EXCLUDED_FOOTAGE") throw cause;
            const lost = `The features of frame ${frames[0]!.index} of ${recording.path} were not saved, and those before it were.`;
            const remedy = "To do without the feature cache, use --no-cache, or `cache: false`.";
            throw new SurgkitError(cause.code, `${cause.message} ${lost} ${remedy}`, { cause });
          });
        if (!isKept) this.overflow++;
      },
    };
  }

  async #encode(slot: Slot, windows: Frame[][] | AsyncIterable<Frame[]>, signal?: AbortSignal): Promise<Features> {
    let features: Features | undefined;
    const { encodeResized } = stepsOf(this.encoder);
    for await (const frames of windows) features = checkFeatures(await encodeResized(frames, { signal }));
    await slot.write(features!);
    return features!;
  }
}

/** Each window's features as one vector, which is lent until the next is taken. All must have one length. */
export async function* vectorsOf(
  extraction: Extraction,
  recording: Recording,
  windows: readonly (readonly FrameRef[])[],
  { signal, width }: { signal?: AbortSignal; width?: number },
): AsyncGenerator<Float32Array, void> {
  let taken = 0;
  for await (const { data } of extraction.of(recording, windows, { signal })) {
    const { time } = windows[taken++]![0]!;
    if (data.length !== (width ??= data.length) || width === 0) {
      throw invalidArgument(
        `The encoder "${extraction.encoder.id}" gave ${data.length} numbers at ${formatSeconds(time)}${width ? `, and ${width} before that` : ""}. ` +
          "Every vector must have the same length, of 1 or more. If you changed the encoder, change its id too.",
      );
    }
    yield data;
  }
}
