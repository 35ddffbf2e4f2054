// Matches predicted tasks and classes to those of the labels, whether they go by name or by number.
import { byNaturalOrder, distinct, groupBy, invalidArgument, sum } from "@surgkit/base/internal";
import type { LabelSet } from "@surgkit/datasets";
import { multiLabelByName, nameKey, taskNamed, valueKey } from "@surgkit/datasets/internal";
import type { Segment, Timeline, TrueSpan } from "@surgkit/timeline/format";
import { intersect, secondsIn, spansOf } from "@surgkit/timeline/format/internal";
import { quoteList } from "../../phrases.js";

export const isId = (name: string): boolean => /^\d+$/.test(name);

/** Returns a function that gives a class as `classes` spell it. */
export function spellerFor(classes: readonly string[]): (name: string) => string | undefined {
  // Punctuation is dropped only from names with letters, since 1.5 is not 15.
  const looseKey = (name: string): string => (/\d[.,]\d|[+-]$/.test(name) ? name : nameKey(name));
  const tables = [String, valueKey, looseKey].map((keyOf) => ({
    keyOf,
    groups: groupBy(classes, (name) => keyOf(name)),
  }));
  return (name) => tables.map(({ keyOf, groups }) => groups.get(keyOf(name))).find((own) => own?.length === 1)?.[0];
}

/** The labels' task that goes by this name or, failing that, the only one that these classes can be of. */
export function findTask(
  { tasks }: LabelSet,
  name: string | undefined,
  classes: readonly string[],
): string | undefined {
  const names = Object.keys(tasks);
  const same =
    names.find((task) => task === name) ??
    names.find((task) => name && nameKey(taskNamed(task)) === nameKey(taskNamed(name)));
  if (same !== undefined) return same;
  const sharing = names.filter((task) => classes.filter(spellerFor(tasks[task]!.classes)).length > classes.length / 2);
  if (sharing.length > 0 || !classes.every(isId)) return sharing.length === 1 ? sharing[0] : undefined;
  // Numbers say nothing of their task, but a lone class for each frame is of a task with one at a time.
  const several = name === undefined ? false : multiLabelByName(name);
  const alike = names.filter((task) => tasks[task]!.multiLabel === (several ?? tasks[task]!.multiLabel));
  return alike.length === 1 ? alike[0] : undefined;
}

export function renamed(timeline: Timeline, names: ReadonlyMap<string, string>): Timeline {
  if (timeline.classes.every((name) => (names.get(name) ?? name) === name)) return timeline;
  const nameOf = (name: string): string => names.get(name) ?? name;
  const segments: Segment[] = [];
  for (const segment of timeline.segments) {
    const [last, label] = [segments.at(-1), nameOf(segment.label)];
    // Two spellings of one class may meet.
    if (last?.label === label && last.source === segment.source && last.span.to === segment.span.from)
      last.span = { ...last.span, to: segment.span.to };
    else segments.push({ ...segment, label });
  }
  return {
    ...timeline,
    classes: distinct(timeline.classes.map(nameOf)),
    segments,
    steps: timeline.steps.map((step) => ({
      ...step,
      scores: Object.fromEntries(Object.entries(step.scores).map(([name, score]) => [nameOf(name), score])),
    })),
  };
}

/** `["a", "b"]` counts from 0, and `["1=a", "2=b"]` gives each number. */
export function parseNumbering(classes: readonly string[]): Map<string, string> {
  return new Map(
    classes.map((text, i) => {
      const [, id = i, name = text] = /^\s*(\d+)\s*=(.+)$/s.exec(text) ?? [];
      return [String(Number(id)), name.trim()];
    }),
  );
}

/**
 * What each number stands for. Programs count from 0 or 1, in the classes' own order or the alphabet's. A reading fits if
 * it has every number, and no two of its classes would agree better with the labels the other way round.
 */
export function findNumbering(
  ids: readonly string[],
  classes: readonly string[],
  pairs: readonly { timeline: Timeline; truth: readonly TrueSpan[] }[],
): Map<string, string> {
  const sides = pairs.map(({ timeline, truth }) => ({
    said: groupBy(timeline.segments, ({ label }) => label),
    truly: new Map(classes.map((name) => [name, spansOf(truth.filter(({ labels }) => labels.includes(name)))])),
  }));
  const seconds = (id: string, name: string): number =>
    sum(sides.map(({ said, truly }) => secondsIn(intersect(spansOf(said.get(id) ?? []), truly.get(name)!))));
  const shared = new Map(ids.map((id) => [id, new Map(classes.map((name) => [name, seconds(id, name)]))]));
  const agreed = (id: string, name: string): number => shared.get(id)?.get(name) ?? 0;
  const orders = [classes, classes.toSorted(byNaturalOrder)];
  const readings = orders.flatMap((order) =>
    [0, 1].map((first) => new Map(order.map((name, i) => [String(first + i), name]))),
  );
  const fitting = readings.filter(
    (reading) =>
      ids.every((id) => reading.has(id)) &&
      [...reading].every(([a, one]) =>
        [...reading].every(([b, other]) => agreed(a, one) + agreed(b, other) >= agreed(a, other) + agreed(b, one)),
      ),
  );
  const meanings = new Set(fitting.map((reading) => JSON.stringify(ids.map((id) => reading.get(id)))));
  if (meanings.size === 1 && ids.some((id) => agreed(id, fitting[0]!.get(id)!) > 0)) return fitting[0]!;
  const example = classes
    .slice(0, 2)
    .map((name, i) => `${i}=${name}`)
    .join(",");
  throw invalidArgument(
    `The predicted classes are numbers (${quoteList(ids, 10)}), and the labels do not show which of theirs each stands for (${quoteList(classes, 10)}). Say so with --classes, as in --classes "${example},…".`,
  );
}
