import { byCodeUnit, groupBy } from "@surgkit/base/internal";
import { plural } from "../../phrases.js";
import { nameOf } from "../metric-names.js";
import type { Scorecard } from "../scorecard.js";
import type { TestItem } from "./test-set.js";
import type { ControlScores, VideoEffect } from "./types.js";

const SIGNIFICANT = 0.05;

/** The largest group. Ties go by key, so that the order of a file's rows does not matter. */
function commonest(items: readonly TestItem[], keyOf: (item: TestItem) => string): TestItem[] {
  return [...groupBy(items, keyOf)].sort(
    ([a, first], [b, second]) => second.length - first.length || byCodeUnit(a, b),
  )[0]![1];
}

/** For each item, one with the commonest label, and then the commonest reference, of its task and finding. */
export function majorityOf(items: readonly TestItem[]): TestItem[] {
  const kindOf = ({ task, label }: TestItem): string => JSON.stringify([task, label?.finding]);
  const chosen = new Map(
    [...groupBy(items, kindOf)].map(([kind, own]) => {
      const usual = commonest(own, ({ label }) => JSON.stringify(label?.values.toSorted() ?? null));
      return [kind, commonest(usual, ({ references }) => references[0]!)[0]!];
    }),
  );
  return items.map((item) => chosen.get(kindOf(item))!);
}

/** The metric that best tells a right answer from a fluent one. */
export const leadingMetric = ({ metrics }: Pick<Scorecard, "metrics">): string =>
  ["correctness", "balancedAccuracy"].find((name) => typeof metrics[name] === "number") ?? "rougeL";

export function videoEffect(real: Scorecard, controls: readonly ControlScores[]): VideoEffect | null {
  const blind = controls.filter(({ name }) => name === "noVideo" || name === "otherVideo");
  if (blind.length === 0) return null;
  const metric = leadingMetric(real);
  const figure = ({ metrics }: Scorecard): string => metrics[metric]?.toFixed(1) ?? "undefined";
  const others = blind.map(
    (control) => `${figure(control)} with ${control.name === "noVideo" ? "none" : "another operation's"}`,
  );
  const figures = `${nameOf(metric)} is ${figure(real)} with the right video, against ${others.join(" and ")}.`;
  const gains = blind.map(({ differences }) => differences[metric]!);
  const verdict = (effect: VideoEffect["effect"], words: string): VideoEffect => ({
    metric,
    effect,
    summary: `${words} ${figures}`,
  });
  if (gains.some(({ difference }) => (difference ?? 0) < 1e-9)) {
    return verdict("none", "The video made no difference for the better.");
  }
  if (gains.every(({ p }) => p !== null && p < SIGNIFICANT)) return verdict("helped", "The video helped.");
  const basis =
    real.operations === null
      ? "can be tested without operations"
      : `${plural(real.operations, "operation")} can tell from chance`;
  return verdict("unproven", `The video made no difference that ${basis}.`);
}
