import { groupBy } from "@surgkit/base/internal";
import { median } from "./sampling.js";
import { piecesOf } from "./plan.js";
import type { Choice, ClipClass, Sample } from "./strategy.js";
import type { Run } from "./segmenter.js";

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
export function shortenRare(runsByClass: ReadonlyMap<ClipClass, Run[]>): (run: Run, of: ClipClass) => number {
  const secondsAt = (run: Run, halvings: number): number =>
    Math.max(1, run.seconds / 2 ** (run.indivisible ? 0 : halvings));
  const countsOf = (runs: readonly Run[]): number[] =>
    [0, 1, 2, 3, 4].map((halvings) =>
      runs.reduce((sum, run) => sum + piecesOf(run, secondsAt(run, halvings)).length, 0),
    );
  const counts = [...runsByClass].map(([of, runs]) => [of, countsOf(runs)] as const);
  const enough = Math.max(...counts.map(([, [whole]]) => whole!)) / IMBALANCE;
  const halvings = new Map(
    counts.map(([of, own]) => [of, own.findIndex((count) => count >= Math.min(enough, Math.max(...own)))]),
  );
  return (run, of) => secondsAt(run, halvings.get(of)!);
}

/**
 * The paper's other two means. A class is scarce if training or testing lacks it, or has under a tenth of the median
 * class, so that at least half of the classes keep all their clips. Each side then caps the rest.
 */
export function dropScarceAndCap(samples: readonly Sample[]): Choice {
  const sides = [...groupBy(samples, ({ part }) => part)].map(([part, own]) => ({ part, classes: byClass(own) }));
  const judges = sides.filter(({ part }) => part !== "val").map(({ classes }) => classes);
  const common = [...byClass(samples).keys()].filter((of) => judges.every((classes) => classes.has(of)));
  const floors = judges.map((classes) => median(common.map((of) => classes.get(of)!.length)) / IMBALANCE);
  const kept = new Set(common.filter((of) => judges.every((classes, i) => classes.get(of)!.length >= floors[i]!)));

  const choice: Choice = { chosen: [], rejected: [] };
  for (const { classes } of sides) {
    const cap = IMBALANCE * Math.min(...[...kept].map((of) => classes.get(of)?.length ?? Infinity));
    for (const [of, own] of classes) {
      for (const [rank, sample] of own.entries()) {
        if (kept.has(of) && rank < cap) choice.chosen.push(sample);
        else choice.rejected.push({ sample, reason: kept.has(of) ? "class is dominant" : "class is scarce" });
      }
    }
  }
  return choice;
}

/** Drops nothing. In training, each task's rare classes are repeated until they are within `imbalance` of its largest. */
export function repeatRare(samples: readonly Sample[], imbalance: number): Choice {
  const training = samples.filter(({ part }) => part === "train");
  const evened = [...groupBy(training, ({ classes }) => classes[0]!.task).values()].flatMap((task) => {
    const classes = [...byClass(task).values()];
    const least = Math.ceil(Math.max(...classes.map(({ length }) => length)) / imbalance);
    return classes.flatMap((own) => resample(own, Math.max(own.length, least)));
  });
  return { chosen: [...evened, ...samples.filter(({ part }) => part !== "train")], rejected: [] };
}
