import { digestJson } from "@surgkit/base/internal";
import { digestFrames, fingerprintOf, type Recording } from "@surgkit/video";

const KEPT = 4;

/**
 * Remembers what `make` gave for the latest few views. A recording is opened anew for each question, so a view goes by its
 * frames, exclusions and masks.
 */
export function recentViews<T>(frames: number): (recording: Recording, make: () => T | Promise<T>) => Promise<T> {
  const kept = new Map<string, T>();
  return async (recording, make) => {
    const pictures = await digestFrames(recording, recording.sample(frames));
    const key = digestJson([recording.path, recording.span, await fingerprintOf(recording), pictures]);
    const made = kept.get(key) ?? (await make());
    kept.delete(key);
    kept.set(key, made);
    if (kept.size > KEPT) kept.delete(kept.keys().next().value!);
    return made;
  };
}
