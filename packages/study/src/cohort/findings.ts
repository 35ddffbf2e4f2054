// A cohort's main results, and what to bear in mind about them, in words.
import { countEach, formatCount, groupBy, some, sum } from "@surgkit/base/internal";
import { FEWEST } from "./distributions.js";
import { describeModel } from "./models.js";
import { FEWEST_FOR_OUTLIERS } from "./outliers.js";
import type { Cohort, Distribution } from "./types.js";
import { capitalised, counted, formatLength, markOf, sourceOf, valueAt } from "./words.js";

type Results = Omit<Cohort, "findings" | "notices">;

/** The tables hold the rest. */
const MOST_DIFFERENCES = 3;

const middleHalf = ({ percentiles: [, low, high] }: Distribution): string =>
  `${formatLength(low)} and ${formatLength(high)}`;
const subjectOf = ({ task, label }: Distribution, { order }: Results): string =>
  label === null ? "the whole operation" : task === order?.task ? label : `the ${task} ${label}`;
const withFigures = (own: Distribution, results: Results, figures: string): string =>
  `${subjectOf(own, results)} (${[figures, sourceOf(own)].filter(Boolean).join(", ")})`;
const verb = (count: number, one: string, several: string): string =>
  `${counted(count)} ${count === 1 ? one : several}`;

function ofLengths({ distributions, order, operations: all }: Results): string[] {
  const greatest = (own: Distribution[], size: (one: Distribution) => number): Distribution | undefined =>
    own.toSorted((a, b) => size(b) - size(a))[0];
  const whole = distributions.find(({ label }) => label === null);
  // A long phase that few operations have is not what takes the department's time.
  const common = distributions.filter(({ label, operations, absent }) => label !== null && operations >= absent);
  const main = common.filter(({ task }) => task === (order?.task ?? common[0]!.task));
  const longest = greatest(main, ({ median }) => median);
  const widest = greatest(main, ({ percentiles: [, low, high] }) => high - low);
  const hasSpread = (own: Distribution | undefined): own is Distribution =>
    own !== undefined && own.operations >= 4 && own.percentiles[2] > own.percentiles[1];
  const sentences: string[] = [];
  if (whole) {
    const half = hasSpread(whole) ? ` Half take between ${middleHalf(whole)}.` : "";
    sentences.push(`The median operation takes ${formatLength(whole.median)}${markOf(whole)}.${half}`);
  }
  // A class that was mostly not seen whole may be longer still.
  const doubts = countEach(all.flatMap(({ coverage }) => valueAt(coverage, longest?.task ?? "")?.partlySeen ?? []));
  const isKnown = ([label, count]: [string, number]): boolean =>
    distributions.some(
      (own) => own.task === longest!.task && own.label === label && own.operations + own.absent >= count,
    );
  if (longest && [...doubts].every(isKnown)) {
    const varies = hasSpread(widest)
      ? ` ${widest === longest ? "It also" : capitalised(widest.label!)} varies most, with half between ${middleHalf(widest)}${widest === longest ? "" : markOf(widest)}.`
      : "";
    sentences.push(
      `${longest.label!} takes longest, at a median of ${formatLength(longest.median)}${markOf(longest)}.${varies}`,
    );
  }
  return sentences;
}

function ofOrder({ order, operations }: Results): string[] {
  if (!order) return [];
  const [first, total] = [order.sequences[0], sum(order.sequences.map((own) => own.operations))];
  const all = operations.filter(({ coverage }) => valueAt(coverage, order.task));
  const predicted = all.filter(({ coverage }) => coverage[order.task]!.source !== "labelled").length;
  const mark = markOf({ predicted, operations: all.length });
  const unusual = operations.filter(({ outliers }) => outliers.length > 0).map(({ name }) => name);
  const standOut =
    all.length < FEWEST_FOR_OUTLIERS
      ? `It takes at least ${FEWEST_FOR_OUTLIERS} operations to tell which are unusual.`
      : unusual.length === 0
        ? `No operation stands out as unusual${mark}.`
        : `${formatCount(unusual.length)} of ${counted(all.length)} ${unusual.length === 1 ? "is" : "are"} unusual${mark}: ${some(unusual, 10)}.`;
  if (!first || first.operations < 2) return [standOut];
  const path = first.labels.length <= 10 ? `: ${first.labels.join(" → ")}` : "";
  return [`${formatCount(first.operations)} of ${counted(total)} follow the commonest order${mark}${path}.`, standOut];
}

function ofGroups(results: Results): string[] {
  const { by, distributions } = results;
  if (!by) return [];
  const all = distributions.flatMap((own) => (own.groups ?? []).map((group) => ({ own, group })));
  const small = by.groups.filter(({ tooSmall }) => tooSmall).map(({ name, operations }) => `${name} (${operations})`);
  const clear = all
    // Of two groups, the one being shorter only repeats that the other is longer.
    .filter(({ own, group }) => group.difference === "longer" || (group.difference && own.groups!.length > 2));
  const sizeOf = (same: typeof clear): number =>
    Math.max(...same.map(({ group }) => Math.abs(group.median - group.others!)));
  const byGroup = [...groupBy(clear, ({ group }) => `${group.difference!} ${group.name}`).values()];
  const differences = byGroup
    .sort((a, b) => sizeOf(b) - sizeOf(a))
    .slice(0, MOST_DIFFERENCES)
    .map((same) => {
      const { name, difference } = same[0]!.group;
      const figures = same.map(({ own, group }) =>
        withFigures(own, results, `${formatLength(group.median)} against ${formatLength(group.others!)}`),
      );
      return `With ${by.column} ${name}, the median is ${difference!} than with the others for ${some(figures, 2)}.`;
    });
  const rest = byGroup.length > MOST_DIFFERENCES ? " The report's tables have more." : "";
  const conclusion =
    clear.length > 0
      ? `Differences by ${by.column} may come from the cases, since nothing allows for how hard they were.${rest}`
      : all.some(({ group }) => group.others !== null)
        ? `No difference by ${by.column} is clear. That does not show that there is none.`
        : `Nothing can be compared by ${by.column}, since that takes ${FEWEST.group} operations on each side.`;
  const tooSmall = `Too small to compare, with fewer than ${FEWEST.group} operations: ${some(small)}.`;
  return [...differences, conclusion, ...(small.length > 0 ? [tooSmall] : [])];
}

function ofTime(results: Results): string[] {
  const tested = results.distributions.filter(({ trend }) => trend);
  const changes = (["shorter", "longer"] as const).flatMap((difference) => {
    const figures = tested
      .filter(({ trend }) => trend!.difference === difference)
      .map((own) =>
        withFigures(own, results, `from ${formatLength(own.trend!.early)} to ${formatLength(own.trend!.late)}`),
      );
    return figures.length > 0
      ? `Over time, the median became ${difference} for ${some(figures, MOST_DIFFERENCES)}.`
      : [];
  });
  return changes.length > 0 || tested.length === 0 ? changes : ["No change over time is clear."];
}

export const findingsOf = (results: Results): string[] =>
  [ofLengths, ofOrder, ofGroups, ofTime].flatMap((of) => of(results));

export function noticesOf({ operations, models, by }: Results, passedOver: number): string[] {
  const predicted = models.map((model) => {
    const seen = model.seen > 0 ? ` It was trained on ${formatCount(model.seen)} of these.` : "";
    return `Times by ${model.task} in ${counted(model.operations)} are predicted by ${describeModel(model)}.${seen}`;
  });
  const isMixed = models.some(
    ({ task, operations: count }) => operations.filter((own) => valueAt(own.coverage, task)).length > count,
  );
  const empty = operations.filter(({ coverage }) => Object.keys(coverage).length === 0).map(({ name }) => name);
  const partial = operations.filter(({ coverage }) =>
    Object.values(coverage).some(({ partlySeen }) => partlySeen.length > 0),
  );
  const excluded = operations.filter(({ excluded: spans }) => spans.length > 0);
  const [ungrouped, dated] = [
    operations.filter(({ group }) => group === undefined),
    operations.filter(({ date }) => date),
  ];
  return [
    ...predicted,
    isMixed &&
      "Figures from different sources are pooled, so a model's bias can look like a difference between operations.",
    excluded.length > 0 &&
      `Of ${counted(excluded.length)}, ${formatLength(sum(excluded.map((own) => own.excludedSeconds)))} in all is excluded, and counts for no phase.`,
    partial.length > 0 &&
      `${verb(partial.length, "was", "were")} only partly seen (${some(
        partial.map(({ name }) => name),
        3,
      )}). Figures that unlabelled or excluded time may have cut short are left out of the medians.`,
    empty.length > 0 && `Nothing is known of the time of ${some(empty)}.`,
    by && ungrouped.length > 0 && `${verb(ungrouped.length, "has", "have")} no ${by.column}, and so no group.`,
    dated.length > 0 &&
      dated.length < operations.length &&
      `${verb(operations.length - dated.length, "has", "have")} no date.`,
    passedOver > 0 &&
      `A further ${verb(passedOver, "has", "have")} a length past the limit, but only the most extreme are marked. If these are of different kinds, compare each kind alone.`,
  ].filter((text) => typeof text === "string");
}
