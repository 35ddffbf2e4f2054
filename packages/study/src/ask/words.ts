// How times and classes are said.
import { formatClock, some } from "@surgkit/base/internal";
import { list, multiLabelByName, plainName, term } from "@surgkit/datasets/internal";
import type { Span } from "@surgkit/video";

export const clock = (seconds: number): string => formatClock(seconds, 1);

/** Such as `45 s`, `10 min 52 s` or `1 h 2 min`. */
export function lengthInWords(seconds: number): string {
  if (seconds < 59.95) return `${Number(seconds.toFixed(1))} s`;
  const whole = Math.round(seconds);
  const parts = { h: Math.floor(whole / 3600), min: Math.floor(whole / 60) % 60, s: whole % 60 };
  return Object.entries(parts)
    .flatMap(([unit, count]) => (count > 0 ? `${count} ${unit}` : []))
    .join(" ");
}

export const spanInWords = ({ from, to }: Span): string =>
  Number.isFinite(to) ? `${clock(from)} to ${clock(to)}` : `${clock(from)} to the end`;

/** The first few. */
export const spansInWords = (spans: readonly Span[]): string =>
  spans.length <= 3 ? list(spans.map(spanInWords)) : some(spans.map(spanInWords), 3);

/** A class's name as plain words. A single word stays the department's own. */
export function spoken(label: string): string {
  const plain = plainName(label);
  return plain.includes(" ") ? term(plain) : plain;
}

const lastWordOf = (task: string): string => plainName(task).split(" ").at(-1)!.toLowerCase();

export const isInstrument = (task: string): boolean => /^(instrument|tool)s?$/.test(lastWordOf(task));

/** Whether its classes are the parts of an operation, as phases and steps are. */
export const isStage = (task: string): boolean => multiLabelByName(task) === false || lastWordOf(task) === "stage";

export const isEvent = (task: string): boolean => /^events?$/.test(lastWordOf(task));

/** Whether it is a value by which a finding, such as bleeding, is absent. A phase may be called "0" or "Not in body". */
export function saysAbsent(task: string, label: string): boolean {
  const isThing = isInstrument(task) || isEvent(task);
  return (
    !isStage(task) && (/^(no|none|nil|absent|null.*)$/i.test(label) || (!isThing && /^(false|0|not .*)$/i.test(label)))
  );
}

/** As in `the hook`, `clipping and cutting` or `bleeding "mild"`. */
export function classInWords(task: string, label: string): string {
  if (isInstrument(task)) return `the ${spoken(label)}`;
  return isStage(task) || isEvent(task) ? spoken(label) : `${plainName(task)} "${spoken(label)}"`;
}

export function pluralOf(task: string): string {
  const name = plainName(task);
  return name.endsWith("s") ? name : `${name}s`;
}

export const timesInWords = (count: number): string => ["never", "once", "twice"][count] ?? `${count} times`;

export const ordinal = (place: number): string =>
  ["first", "second", "third", "fourth", "fifth"][place - 1] ??
  `${place}${{ one: "st", two: "nd", few: "rd" }[new Intl.PluralRules("en", { type: "ordinal" }).select(place) as string] ?? "th"}`;
