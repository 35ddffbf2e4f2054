import type { TaskOptions } from "@surgkit/base";
import { groupBy } from "@surgkit/base/internal";
import { Store, type StoreOptions } from "@surgkit/features";
import type { Recording, Span } from "@surgkit/video";
import type { SuggestedMask } from "../screener.js";
import { planSamples, type Sample } from "./sampling.js";
import { sightText } from "./sight-text.js";
import { addSighting, type Sighting } from "./sightings.js";

/** Raise it whenever the same footage could get other masks. It is part of the key of what is stored. */
export const TEXT_FINDER_VERSION = 4;

export interface SuggestMasksOptions extends TaskOptions {
  /** Looks at two frames of every second, and not only at a sample of bounded size. */
  thorough?: boolean;
  /** Spans that will be removed anyway, and so are not looked at. */
  without?: readonly Span[];
  cache?: StoreOptions;
}

/** On the uncropped frame, with times for moments. */
function placed({ left, right, top, bottom, first, last }: Sighting, { part, frames }: Sample): Sighting {
  const [{ x, y }, { times, duration }] = [part.crop ?? { x: 0, y: 0 }, part.source];
  const end = part.place.start + (times[part.positionOf(frames[last]!.index)! + 1] ?? duration);
  return { left: left + x, right: right + x, top: top + y, bottom: bottom + y, first: frames[first]!.time, last: end };
}

function maskOf({ left, right, top, bottom, first, last }: Sighting): SuggestedMask {
  return { x: left, y: top, width: right - left + 1, height: bottom - top + 1, seen: { from: first, to: last } };
}

/**
 * Masks for text that is burnt into the picture, from the top down. Where a recording's files differ in size, each mask
 * is in pixels of the file in which it was first seen.
 */
export async function suggestMasks(recording: Recording, options: SuggestMasksOptions = {}): Promise<SuggestedMask[]> {
  const { thorough = false, without = [], cache, signal, onProgress } = options;
  const [store, samples] = [new Store(cache), await planSamples(recording, without, thorough)];
  const total = samples.reduce((sum, { frames }) => sum + frames.length, 0);
  const report = (done: number): void =>
    onProgress?.({ stage: `Looking for text in ${recording.path}`, done, total, unit: "frames" });
  let passed = 0;

  async function sightingsIn({ part, frames, look }: Sample): Promise<Sighting[]> {
    signal?.throwIfAborted();
    const entry = await store.entry(recording, frames, ["burnt-in text", TEXT_FINDER_VERSION, look]);
    const stored = await entry.read();
    if (stored) return JSON.parse(Buffer.from(stored).toString()) as Sighting[];
    const images = recording.frames(frames, { signal, onProgress: ({ done }) => report(passed + done) });
    const sightings = await sightText(images, part.size, look);
    await entry.write(Buffer.from(JSON.stringify(sightings)), { lasting: true });
    return sightings;
  }

  const masks: SuggestedMask[] = [];
  for (const alike of groupBy(samples, ({ part }) => `${part.source.size.width}x${part.source.size.height}`).values()) {
    const sightings: Sighting[] = [];
    for (const sample of alike) {
      for (const sighting of await sightingsIn(sample)) addSighting(sightings, placed(sighting, sample));
      report((passed += sample.frames.length));
    }
    masks.push(...sightings.map(maskOf));
  }
  return masks.sort((a, b) => a.y - b.y || a.x - b.x);
}
