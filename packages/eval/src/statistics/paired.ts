import { invalidArgument, randomUniform } from "@surgkit/base/internal";
import { resample, withDefaults, type BootstrapResult, type Interval, type ResampleOptions } from "./bootstrap.js";
import { byOperation, groupScorer, type Scores, type Statistic } from "./statistic.js";
import { mapValues } from "./summary.js";

export interface PairedScore {
  first: number | null;
  second: number | null;
  /** `first - second`. */
  difference: number | null;
  /** Of the difference. */
  interval: Interval | null;
  /** Two-sided, and not corrected for testing several scores. */
  p: number | null;
}

export interface PairedResult<Name extends string> extends Omit<BootstrapResult<Name>, "scores"> {
  scores: Record<Name, PairedScore>;
}

export function subtractScores<Name extends string>(first: Scores<Name>, second: Scores<Name>): Scores<Name> {
  return mapValues(first, (value, name) => {
    const subtracted: number | null = second[name] ?? null;
    return value === null || subtracted === null ? null : value - subtracted;
  });
}

function checkPaired(...runs: [Map<string, unknown[]>, Map<string, unknown[]>]): void {
  for (const operation of runs.flatMap((run) => [...run.keys()])) {
    const [first, second] = runs.map((run) => run.get(operation)?.length ?? 0);
    if (first !== second) {
      throw invalidArgument(
        `Operation ${JSON.stringify(operation)} has ${first} rows in the first run and ${second} in the second. Compare runs on the same rows.`,
      );
    }
  }
}

/** Which operations trade runs: every choice if there are few, or else random ones after the observed one. */
function* swaps(operations: number, exact: boolean, options: Required<ResampleOptions>): Generator<boolean[]> {
  const count = exact ? 2 ** operations : options.resamples + 1;
  for (let step = 0; step < count; step++) {
    yield exact || step === 0
      ? Array.from({ length: operations }, (_, i) => ((step >> i) & 1) === 1)
      : Array.from(randomUniform({ seed: options.seed, purpose: "swap", step }, operations), (u) => u < 0.5);
  }
}

/**
 * Compares two runs on the same questions. The interval resamples the same operations in both. The p-value is that of a
 * permutation test that swaps the two runs within whole operations; it is exact when `resamples` covers every swap.
 */
export function comparePaired<Row extends { operation: string }, Name extends string>(
  first: readonly Row[],
  second: readonly Row[],
  statistic: Statistic<NoInfer<Row>, Name>,
  options: ResampleOptions = {},
): PairedResult<Name> {
  const settings = withDefaults(options);
  const runs = [new Map(byOperation(first)), new Map(byOperation(second))] as const;
  checkPaired(...runs);
  const operations = runs[0].size;
  // Group i is an operation in the first run, and group i + operations is the same one in the second.
  const score = groupScorer([...runs[0].values(), ...runs[1].values()], statistic);
  const others = (chosen: readonly number[]): number[] => chosen.map((i) => (i + operations) % (2 * operations));
  const difference = (chosen: readonly number[]): Scores<Name> => subtractScores(score(chosen), score(others(chosen)));

  const { scores, method, warnings } = resample(operations, difference, settings);
  const exact = 2 ** operations <= settings.resamples;
  const swapped = Array.from(swaps(operations, exact, settings), (swap) =>
    difference(swap.map((traded, i) => (traded ? i + operations : i))),
  );
  if (operations < 6) {
    warnings.push(
      `With ${operations} operation(s), p cannot fall below ${2 / 2 ** operations}, however the runs differ.`,
    );
  }

  const all = [...Array(operations).keys()];
  const [ofFirst, ofSecond] = [score(all), score(others(all))];
  return {
    scores: mapValues(scores, ({ value, interval }, name) => ({
      first: ofFirst[name],
      second: ofSecond[name],
      difference: value,
      interval,
      p: value === null ? null : shareAsExtreme(swapped, name, value),
    })),
    operations,
    method: `${method}; p from ${exact ? "all" : "random"} swaps of the runs within operations`,
    warnings,
  };
}

function shareAsExtreme(differences: readonly Scores[], name: string, observed: number): number {
  const defined = differences.map((draw) => draw[name] ?? null).filter((value) => value !== null);
  // Sums taken in another order differ in their last bits, and must still count as ties.
  return defined.filter((value) => Math.abs(value) >= Math.abs(observed) - 1e-10).length / defined.length;
}
