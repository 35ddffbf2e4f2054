import type { TaskOptions } from "@surgkit/base";
import { digestJson, invalidArgument } from "@surgkit/base/internal";
import type { Encoder, StoreOptions } from "@surgkit/features";
import { Indexer } from "@surgkit/features/internal";
import { unite, without } from "@surgkit/timeline/format/internal";
import type { Recording, Span } from "@surgkit/video";
import { countBelow } from "@surgkit/video/internal";
import { BETWEEN_SETTINGS, judgeBetween } from "./between.js";
import type { Detector } from "./detector.js";
import { judgeSteps, withMargins } from "./outside.js";
import type { Screener } from "./screener.js";
import { suggestMasks, TEXT_FINDER_VERSION } from "./text/suggest-masks.js";
import { loadDetector } from "./trained-detector.js";

/** Part of a screener's id. Raise it when the same verdicts would give other spans. */
const VERSION = 1;
/** The seconds of footage whose verdicts are stored together, which is the most that a kill loses. */
const STRETCH = 64;

const NOT_LOOKED_FOR = "Footage from outside the body was not looked for, since this encoder has no text tower.";

const TEXT_CAVEAT =
  "Masks for burnt-in text have been tested only on text that was added for the test, and missed some.";

export const caveatOf = (detector: Detector | undefined): string =>
  `${detector?.caveat ?? NOT_LOOKED_FOR} ${TEXT_CAVEAT}`;

async function findOutside(
  recording: Recording,
  detector: Detector,
  { cache, decided = [], signal, onProgress }: TaskOptions & { cache?: StoreOptions; decided?: readonly Span[] },
): Promise<Span[]> {
  const indexer = new Indexer(detector.encoder, { cache });
  const plan = indexer.plan(recording);
  const { times, ends, windows } = plan;
  const report = (stage: string, done: number): void =>
    onProgress?.({ stage: `${stage} ${recording.path}`, done, total: times.length, unit: "steps" });
  const onStep = (step: number): void => report("Indexing", step);
  const ofSteps = await judgeSteps(indexer, plan, detector, { signal, onProgress, onStep });

  const frames = recording.sample(recording.frameCount);
  const indices = frames.map(({ index }) => index);
  const places = Array.from(windows, (index) => countBelow(indices, index));
  const [verdicts, redOuts] = [new Map(places.map((place, step) => [place, ofSteps[step]!])), new Set<number>()];
  // By the clock, so that an exclusion changes only the stretches that it falls in.
  for (let start = 0; start < times.length;) {
    report("Looking at every frame of", start);
    const [first, end] = [places[start]!, countBelow(times, (Math.floor(times[start]! / STRETCH) + 1) * STRETCH)];
    const firsts = places.slice(start, end).map((place) => place - first);
    const judging = { detector, store: indexer.store!, signal };
    const found = await judgeBetween(recording, frames.slice(first, places[end]), firsts, judging);
    for (const [place, isOutside] of found.verdicts) verdicts.set(first + place, isOutside);
    for (const place of found.redOuts) redOuts.add(first + place);
    start = end;
  }

  // A verdict stands for the frames up to the next one in its step.
  const judged = [...verdicts.keys()].sort((a, b) => a - b);
  const [flagged, bare]: [Span[], Span[]] = [[], []];
  for (const [i, place] of judged.entries()) {
    const to = Math.min(ends[countBelow(places, place + 1) - 1]!, frames[judged[i + 1]!]?.time ?? Infinity);
    // A red-out looks blank, and so goes. It is common inside the body, and no sign that its neighbours are not.
    if (verdicts.get(place)) (redOuts.has(place) ? bare : flagged).push({ from: frames[place]!.time, to });
  }
  // Frames that a person has judged take no margin either.
  const undecided = decided.length > 0 ? without(flagged, decided) : flagged;
  return without(unite([...withMargins(undecided, recording.duration), ...bare]), decided);
}

export function screenerOf(detector: Detector | undefined, cache?: StoreOptions): Screener {
  if (!detector)
    throw invalidArgument(
      "This encoder has no text tower, so it cannot tell footage from outside the body. Use the default encoder, with its tokenizer.json, or train a detector for this one.",
    );
  if (detector.encoder.frames !== 1)
    throw invalidArgument("Every frame is judged by itself, which takes an image encoder. Use the default one.");
  return {
    id: digestJson([VERSION, detector.id, BETWEEN_SETTINGS, TEXT_FINDER_VERSION]),
    caveat: caveatOf(detector),
    async screen(recording, task) {
      const outside = await findOutside(recording, detector, { ...task, cache });
      return { outside, masks: await suggestMasks(recording, { ...task, cache, thorough: true, without: outside }) };
    },
  };
}

export interface ScreenerOptions extends TaskOptions {
  /** A file that `trainDetector` wrote. */
  detector?: string;
  cache?: StoreOptions;
}

/** The screener that `deidentify` uses. With an encoder that it would refuse, this one is `textOnly`. */
export async function openScreener(encoder: Encoder, options: ScreenerOptions = {}): Promise<Screener> {
  const { cache } = options;
  const detector = await loadDetector(encoder, options.detector, options);
  if (detector && encoder.frames === 1) return screenerOf(detector, cache);
  return {
    id: digestJson([VERSION, TEXT_FINDER_VERSION]),
    caveat: `Footage from outside the body was not looked for, since this encoder cannot recognise it. ${TEXT_CAVEAT}`,
    textOnly: true,
    screen: async (recording, task) => ({
      outside: [],
      masks: await suggestMasks(recording, { ...task, cache, thorough: true }),
    }),
  };
}
