import { groupBy } from "@surgkit/base/internal";
import { planClips, type ClipClass, type Sample, type Segment, type Selection } from "./plan.js";
import { median } from "./sampling.js";

/** The most that the largest class may be, as a multiple of the smallest (SurgBench, section 3.3). */
export const IMBALANCE = 10;

const byClass = (samples: readonly Sample[]): Map<ClipClass, Sample[]> =>
  groupBy(samples, ({ classes }) => classes[0]!);

/** The first `count` samples, going round again if there are fewer. */
export function resample(samples: readonly Sample[], count: number): Sample[] {
  return Array.from({ length: count }, (_, i) =>
    i < samples.length ? samples[i]! : { ...samples[i % samples.length]!, repeat: Math.floor(i / samples.length) },
  );
}

/** The paper's first means: a rare class gets more clips, by halving their length, though not below a second. */
export function shortenRare(
  segmentsByClass: ReadonlyMap<ClipClass, Segment[]>,
): (segment: Segment, clipClass: ClipClass) => number {
  const secondsAt = (segment: Segment, halvings: number): number =>
    Math.max(1, segment.seconds / 2 ** (segment.indivisible ? 0 : halvings));
  const countsOf = (segments: readonly Segment[]): number[] =>
    [0, 1, 2, 3, 4].map((halvings) =>
      segments.reduce((sum, segment) => sum + planClips(segment, secondsAt(segment, halvings)).length, 0),
    );
  const counts = new Map([...segmentsByClass].map(([clipClass, segments]) => [clipClass, countsOf(segments)]));
  const enough = Math.max(...[...counts.values()].map(([whole]) => whole!)) / IMBALANCE;
  const halvingsFor = (own: number[]): number => own.findIndex((count) => count >= Math.min(enough, Math.max(...own)));
  return (segment, clipClass) => secondsAt(segment, halvingsFor(counts.get(clipClass)!));
}

/**
 * The paper's other two means. A class is scarce if training or testing lacks it, or has under a tenth of the median
 * class, so that at least half of the classes keep all their clips. Each side then caps the rest.
 */
export function dropScarceAndCap(samples: readonly Sample[]): Selection {
  const sides = [...groupBy(samples, ({ part }) => part)].map(([part, own]) => ({ part, classes: byClass(own) }));
  const deciding = sides.filter(({ part }) => part !== "val").map(({ classes }) => classes);
  const common = [...byClass(samples).keys()].filter((clipClass) =>
    deciding.every((classes) => classes.has(clipClass)),
  );
  const floors = deciding.map(
    (classes) => median(common.map((clipClass) => classes.get(clipClass)!.length)) / IMBALANCE,
  );
  const kept = new Set(
    common.filter((clipClass) => deciding.every((classes, i) => classes.get(clipClass)!.length >= floors[i]!)),
  );

  const selection: Selection = { chosen: [], rejected: [] };
  for (const { classes } of sides) {
    const cap = IMBALANCE * Math.min(...[...kept].map((clipClass) => classes.get(clipClass)?.length ?? Infinity));
    for (const [clipClass, own] of classes) {
      for (const [rank, sample] of own.entries()) {
        if (kept.has(clipClass) && rank < cap) selection.chosen.push(sample);
        else selection.rejected.push({ sample, reason: kept.has(clipClass) ? "class is dominant" : "class is scarce" });
      }
    }
  }
  return selection;
}

/** Drops nothing. In training, each task's rare classes are repeated until they are within `imbalance` of its largest. */
export function repeatRare(samples: readonly Sample[], imbalance: number): Selection {
  const training = samples.filter(({ part }) => part === "train");
  const evened = [...groupBy(training, ({ classes }) => classes[0]!.task).values()].flatMap((task) => {
    const classes = [...byClass(task).values()];
    const least = Math.ceil(Math.max(...classes.map(({ length }) => length)) / imbalance);
    return classes.flatMap((own) => resample(own, Math.max(own.length, least)));
  });
  return { chosen: [...evened, ...samples.filter(({ part }) => part !== "train")], rejected: [] };
}
