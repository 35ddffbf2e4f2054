// Surgical Competency Progression (equations 22 and 23), and the order of the examples within a stage.
import { SurgkitError } from "@surgkit/base";
import { groupBy, randomUniform, shuffled, type RandomKey } from "@surgkit/base/internal";
import { listIds, type Sample } from "./examples.js";
import type { TrainingSettings } from "./settings.js";

const LEVELS = ["perception", "assessment", "reasoning"] as const;

interface CurriculumStage {
  name: string;
  /** In the order in which they are trained on, over all epochs. */
  examples: Sample[];
}

const within = (key: RandomKey, part: string | number): RandomKey => ({ ...key, purpose: `${key.purpose}/${part}` });

/** Merges lists so that each is spread over the whole, and keeps its order. */
function interleave<Item>(lists: readonly (readonly Item[])[], key: RandomKey): Item[] {
  const positioned = lists.flatMap((list, i) => {
    const jitter = randomUniform(within(key, i), list.length);
    return list.map((item, position) => ({ item, at: (position + jitter[position]!) / list.length }));
  });
  return positioned.sort((a, b) => a.at - b.at).map(({ item }) => item);
}

/** As many examples as there are, in which each value of their finding is equally frequent. Rare ones repeat. */
function balanced(examples: readonly Sample[], key: RandomKey): Sample[] {
  const byValue = examples.flatMap((example) =>
    (example.label?.values.length ? example.label.values : [""]).map((value) => ({ value, example })),
  );
  const classes = [...groupBy(byValue, ({ value }) => value).values()].map((group) =>
    group.map(({ example }) => example),
  );
  const each = Math.ceil(examples.length / classes.length);
  const lists = classes.map((members, i) => {
    const order = shuffled(members, within(key, `class ${i}`));
    return Array.from({ length: each }, (_, position) => order[position % order.length]!);
  });
  return interleave(lists, key).slice(0, examples.length);
}

function onePass(examples: readonly Sample[], balance: boolean, key: RandomKey): Sample[] {
  if (!balance) return shuffled(examples, key);
  const findings = [...groupBy(examples, ({ label }) => label?.finding).values()];
  return interleave(
    findings.map((group, i) => balanced(group, within(key, `finding ${i}`))),
    key,
  );
}

function levelsOf(examples: readonly Sample[], curriculum: boolean): CurriculumStage[] {
  const withoutLevel = examples.filter(({ level }) => !LEVELS.includes(level!));
  if (!curriculum || withoutLevel.length === examples.length) return [{ name: "answers", examples: [...examples] }];
  if (withoutLevel.length > 0) {
    const remedy = `Give each one of ${LEVELS.join(", ")}, or set curriculum to false.`;
    throw new SurgkitError("BAD_DATA", `Some examples have a level, but not ${listIds(withoutLevel)}. ${remedy}`);
  }
  return LEVELS.map((name) => ({ name, examples: examples.filter(({ level }) => level === name) })).filter(
    (level) => level.examples.length > 0,
  );
}

/** A stage for each level that has examples: all of its own, and a share of each earlier one's. */
export function planCurriculum(
  examples: readonly Sample[],
  settings: Pick<TrainingSettings, "curriculum" | "replay" | "balance" | "epochs" | "maxSamples" | "seed">,
): CurriculumStage[] {
  const { curriculum, replay, balance, epochs, maxSamples, seed } = settings;
  const levels = levelsOf(examples, curriculum);
  const shares = typeof replay === "number" ? [1, replay, replay] : [1, ...replay];
  const stages = levels.map(({ name }, stage) => {
    const passes = Array.from({ length: epochs }, (_, epoch) => {
      const key = { seed, purpose: `examples of ${name}`, step: epoch };
      const lists = levels.slice(0, stage + 1).map((level, earlier) => {
        const count = Math.round(shares[stage - earlier]! * level.examples.length);
        return onePass(level.examples, balance, within(key, level.name)).slice(0, count);
      });
      return interleave(lists, key);
    });
    return { name, examples: passes.flat() };
  });
  const total = stages.reduce((sum, stage) => sum + stage.examples.length, 0);
  if (maxSamples === null || total <= maxSamples) return stages;
  // Each stage keeps one example, and the rest of the budget is shared in proportion.
  const spare = Math.max(0, maxSamples - stages.length) / Math.max(1, total - stages.length);
  return stages.map(({ name, examples }) => ({
    name,
    examples: examples.slice(0, 1 + Math.floor((examples.length - 1) * spare + 1e-9)),
  }));
}

/** What `balance` makes of `examples`, unless they are even already. `scheduled` is every stage's together. */
export function balanceNotices(
  examples: readonly Sample[],
  scheduled: readonly Sample[],
  settings: TrainingSettings,
): string[] {
  const once = planCurriculum(examples, { ...settings, replay: 0, epochs: 1, maxSamples: null });
  if (new Set(once.flatMap((stage) => stage.examples)).size === examples.length) return [];
  const draws = [...groupBy(scheduled, (example) => example).values()];
  const most = draws.reduce((largest, { length }) => Math.max(largest, length), 0);
  const problem = `With balance, the run trains on ${draws.length} of the ${examples.length} answers, ${most > 1 ? `and on one of them ${most} times` : "each once"}`;
  return [`${problem}. To take each once in an epoch, set balance to false.`];
}
