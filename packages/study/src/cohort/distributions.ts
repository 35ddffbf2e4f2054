// Each figure over the operations, by group, and over time.
import { byNaturalOrder, groupBy, sum } from "@surgkit/base/internal";
import { centredRanks, criticalValue, medianInterval, quantile, rankZ } from "@surgkit/eval/internal";
import { median, sorted, type Observation, type Series, type TimedOperation } from "./observations.js";
import type { CohortMedian, Difference, Distribution } from "./types.js";

/** The fewest operations whose median has a 95% interval, and the fewest in which a trend is looked for. */
export const FEWEST = { group: 6, trend: 12 };

/** Among thousands of operations, a difference that matters to nobody is more than chance too. */
const LEAST_RATIO = 1.1;

const secondsOf = (observations: readonly Observation[]): number[] => observations.map(({ seconds }) => seconds);

function medianOf(observations: readonly Observation[]): CohortMedian {
  const values = sorted(secondsOf(observations));
  const predicted = observations.filter((own) => own.predicted).length;
  return { operations: values.length, predicted, median: quantile(values, 0.5), interval: medianInterval(values) };
}

/** A result whose `difference` is settled once it is known how many are tested. */
interface Test {
  result: { difference: Difference };
  z: number;
  /** One median over the other. */
  ratio: number;
  /** The share of a test that it counts for. Each of two groups against the other is the same one. */
  weight: number;
}

/** Chance alone gives any difference at all, either way, in 5% of cohorts at most (Bonferroni). */
function settle(tests: readonly Test[]): void {
  const limit = criticalValue(0.025 / Math.max(1, sum(tests.map(({ weight }) => weight))));
  for (const { result, z, ratio } of tests) {
    if (z > limit && ratio >= LEAST_RATIO) result.difference = "longer";
    if (z < -limit && ratio <= 1 / LEAST_RATIO) result.difference = "shorter";
  }
}

function byGroup(
  observations: readonly Observation[],
  groups: ReadonlyMap<TimedOperation, string>,
  tests: Test[],
): Distribution["groups"] {
  const grouped = observations.filter(({ operation }) => groups.has(operation));
  const names = grouped.map(({ operation }) => groups.get(operation)!);
  const [ranks, members] = [
    centredRanks(secondsOf(grouped)),
    groupBy(grouped, ({ operation }) => groups.get(operation)!),
  ];
  return [...members]
    .sort(([a], [b]) => byNaturalOrder(a, b))
    .map(([name, own]) => {
      const canCompare = Math.min(own.length, grouped.length - own.length) >= FEWEST.group;
      const others = canCompare ? median(secondsOf(grouped.filter((_, i) => names[i] !== name))) : null;
      const result = { name, ...medianOf(own), others, difference: null };
      if (canCompare)
        tests.push({
          result,
          z: rankZ(
            ranks,
            names.map((other) => +(other === name)),
          ),
          ratio: result.median / others!,
          weight: members.size === 2 ? 0.5 : 1,
        });
      return result;
    });
}

function overTime(observations: readonly Observation[], tests: Test[]): Distribution["trend"] {
  const dated = observations
    .flatMap(({ operation: { known }, seconds }) => (known.date ? { day: Date.parse(known.date), seconds } : []))
    .sort((a, b) => a.day - b.day);
  const [days, values, third] = [
    dated.map(({ day }) => day),
    dated.map(({ seconds }) => seconds),
    Math.floor(dated.length / 3),
  ];
  if (dated.length < FEWEST.trend || days[third - 1] === days.at(-third)) return undefined;
  const [early, late] = [median(values.slice(0, third)), median(values.slice(-third))];
  const result = { operations: dated.length, early, late, difference: null };
  const z = rankZ(centredRanks(values), centredRanks(days));
  tests.push({ result, z, ratio: late / early, weight: 1 });
  return result;
}

/** A class that was never seen whole has none. */
export function distributionsOf(
  series: readonly Series[],
  groups?: ReadonlyMap<TimedOperation, string>,
): Distribution[] {
  const [groupTests, trendTests]: [Test[], Test[]] = [[], []];
  const distributions = series.flatMap(({ task, label, observations }): Distribution[] => {
    const whole = observations.filter(({ isWhole }) => isWhole);
    const present = whole.filter(({ seconds }) => seconds > 0);
    if (present.length === 0) return [];
    const [values, trend] = [sorted(secondsOf(present)), overTime(present, trendTests)];
    const percentiles = [0.05, 0.25, 0.75, 0.95].map((share) => quantile(values, share)) as Distribution["percentiles"];
    const counts = { absent: whole.length - present.length, partlySeen: observations.length - whole.length };
    const compared = { ...(groups && { groups: byGroup(present, groups, groupTests) }), ...(trend && { trend }) };
    return [{ task, label, ...medianOf(present), ...counts, percentiles, ...compared }];
  });
  settle(groupTests);
  settle(trendTests);
  return distributions;
}
