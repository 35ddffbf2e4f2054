// The true answers, by counting seconds. Nothing here comes from Surgkit, so that its mistakes cannot be shared.
import { readFileSync } from "node:fs";

/** For each second of an operation, its phase and instruments. A second that is not asked about is empty. */
export type Seconds = readonly (readonly string[])[];
export type Value = number | boolean | string | string[] | null;
/** A class, or any other test of one second. */
type What = string | ((labels: readonly string[]) => boolean);

export interface Meaning {
  kind: "time" | "duration" | "count" | "yesNo" | "name" | "set" | "list" | "unanswerable";
  /** Undefined where this operation gives the question no one plain answer, as with a tie. */
  of: (seconds: Seconds) => Value | undefined;
}
export type Wording = readonly [text: string, meaning: Meaning];

export const PREPARATION = "Preparation";
export const CALOT = "CalotTriangleDissection";
export const CLIPPING = "ClippingCutting";
export const DISSECTION = "GallbladderDissection";
export const PACKAGING = "GallbladderPackaging";
export const CLEANING = "CleaningCoagulation";
export const RETRACTION = "GallbladderRetraction";
export const PHASES = [PREPARATION, CALOT, CLIPPING, DISSECTION, PACKAGING, CLEANING, RETRACTION];

export const GRASPER = "Grasper";
export const BIPOLAR = "Bipolar";
export const HOOK = "Hook";
export const SCISSORS = "Scissors";
export const CLIPPER = "Clipper";
export const IRRIGATOR = "Irrigator";
export const BAG = "SpecimenBag";
export const TOOLS = [GRASPER, BIPOLAR, HOOK, SCISSORS, CLIPPER, IRRIGATOR, BAG];

/** Reads tables of `operation,start,end,class`, in whole seconds. */
export function readSeconds(...paths: string[]): Map<string, Seconds> {
  const operations = new Map<string, string[][]>();
  for (const row of paths.flatMap((path) => readFileSync(path, "utf8").trim().split(/\r?\n/).slice(1))) {
    const [name, start, end, label] = row.split(",") as [string, string, string, string];
    const seconds = operations.get(name) ?? [];
    operations.set(name, seconds);
    while (seconds.length < Number(end)) seconds.push([]);
    for (let second = Number(start); second < Number(end); second++) seconds[second]!.push(label);
  }
  return operations;
}

const holds = (what: What, labels: readonly string[] = []): boolean =>
  labels.length > 0 && (typeof what === "string" ? labels.includes(what) : what(labels));

export const both =
  (a: What, b: What): What =>
  (labels) =>
    holds(a, labels) && holds(b, labels);
export const either =
  (a: What, b: What): What =>
  (labels) =>
    holds(a, labels) || holds(b, labels);
export const not =
  (what: What): What =>
  (labels) =>
    !holds(what, labels);
export const ANYTHING: What = () => true;
export const NO_TOOL: What = (labels) => !labels.some((label) => TOOLS.includes(label));

const total = (seconds: Seconds, what: What): number => seconds.filter((labels) => holds(what, labels)).length;
const start = (seconds: Seconds, what: What): number => seconds.findIndex((labels) => holds(what, labels));
const end = (seconds: Seconds, what: What): number => seconds.findLastIndex((labels) => holds(what, labels)) + 1;
const seen = (seconds: Seconds, classes: string[]): string[] => classes.filter((name) => start(seconds, name) >= 0);
const ordered = (seconds: Seconds, classes: string[]): string[] | undefined => {
  const names = seen(seconds, classes).sort((a, b) => start(seconds, a) - start(seconds, b));
  return new Set(names.map((name) => start(seconds, name))).size === names.length ? names : undefined;
};

/** The length of each unbroken run. */
function runs(seconds: Seconds, what: What): number[] {
  const lengths: number[] = [];
  seconds.forEach((labels, second) => {
    if (holds(what, labels)) lengths.push((holds(what, seconds[second - 1]) ? lengths.pop()! : 0) + 1);
  });
  return lengths;
}

const meaning = (kind: Meaning["kind"], of: Meaning["of"]): Meaning => ({ kind, of });

export const present = (what: What): Meaning => meaning("yesNo", (all) => total(all, what) > 0);
export const absent = (what: What): Meaning => meaning("yesNo", (all) => total(all, what) === 0);
export const first = (what: What): Meaning => meaning("time", (all) => (end(all, what) ? start(all, what) : null));
export const last = (what: What): Meaning => meaning("time", (all) => end(all, what) || null);
export const duration = (what: What): Meaning => meaning("duration", (all) => total(all, what));
export const count = (what: What): Meaning => meaning("count", (all) => runs(all, what).length);
export const which = (classes: string[]): Meaning => meaning("set", (all) => seen(all, classes));
export const howMany = (classes: string[]): Meaning => meaning("count", (all) => seen(all, classes).length);
export const order = (classes: string[]): Meaning => meaning("list", (all) => ordered(all, classes));
export const missing = (classes: string[]): Meaning =>
  meaning("set", (all) => classes.filter((name) => total(all, name) === 0));

export const longestRun = (what: What): Meaning =>
  meaning("duration", (all) => (total(all, what) ? Math.max(...runs(all, what)) : undefined));
export const shortestRun = (what: What): Meaning =>
  meaning("duration", (all) => (total(all, what) ? Math.min(...runs(all, what)) : undefined));

/** The one class, of those that occur, with the highest score. */
const best = (classes: string[], score: (seconds: Seconds, name: string) => number): Meaning =>
  meaning("name", (all) => {
    const top = Math.max(...seen(all, classes).map((name) => score(all, name)));
    const winners = seen(all, classes).filter((name) => score(all, name) === top);
    return winners.length === 1 ? winners[0] : undefined;
  });

/** People differ on whether a class that never occurs is the shortest, or the later of two, so every one must occur. */
export const ifAll = (classes: string[], { kind, of }: Meaning): Meaning =>
  meaning(kind, (all) => (seen(all, classes).length === classes.length ? of(all) : undefined));

export const longest = (classes: string[]): Meaning => best(classes, total);
export const shortest = (classes: string[]): Meaning =>
  ifAll(
    classes,
    best(classes, (all, name) => -total(all, name)),
  );
export const earliest = (classes: string[]): Meaning => best(classes, (all, name) => -start(all, name));
export const latest = (classes: string[]): Meaning => best(classes, end);
export const longer = (a: string, b: string): Meaning => meaning("yesNo", (all) => total(all, a) > total(all, b));

/** Only where all of one class comes before all of the other. */
export const precedes = (a: string, b: string): Meaning =>
  ifAll(
    [a, b],
    meaning("yesNo", (all) => {
      if (end(all, a) <= start(all, b)) return true;
      return end(all, b) <= start(all, a) ? false : undefined;
    }),
  );

const phaseOf = (labels: readonly string[] = []): string | undefined => PHASES.find((name) => labels.includes(name));

export const phaseAfter = (phase: string): Meaning =>
  ifAll(
    [phase],
    meaning("name", (all) => phaseOf(all[end(all, phase)])),
  );
export const phaseBefore = (phase: string): Meaning => meaning("name", (all) => phaseOf(all[start(all, phase) - 1]));
export const phaseAtFirst = (what: What): Meaning => meaning("name", (all) => phaseOf(all[start(all, what)]));
export const phaseAt = (time: number): Meaning => meaning("name", (all) => phaseOf(all[time]));
export const toolsAt = (time: number): Meaning => between(time, time + 1, which(TOOLS));
export const presentAt = (what: What, time: number): Meaning => between(time, time + 1, present(what));

/** Asks of a part of the operation, which must be there. */
const within = (bounds: (seconds: Seconds) => [from: number, to: number], { kind, of }: Meaning): Meaning =>
  meaning(kind, (all) => {
    const [from, to] = bounds(all);
    if (from < 0 || from >= to || to > all.length) return undefined;
    return of(all.map((labels, second) => (second >= from && second < to ? labels : [])));
  });

export const between = (from: number, to: number, asked: Meaning): Meaning => within(() => [from, to], asked);
export const since = (from: number, asked: Meaning): Meaning => within((all) => [from, all.length], asked);
export const inLast = (length: number, asked: Meaning): Meaning =>
  within((all) => [all.length - length, all.length], asked);
export const before = (what: What, asked: Meaning): Meaning => within((all) => [0, start(all, what)], asked);
export const after = (what: What, asked: Meaning): Meaning =>
  within((all) => [end(all, what) || -1, all.length], asked);
export const during = (what: What, { kind, of }: Meaning): Meaning =>
  meaning(kind, (all) => (total(all, what) ? of(all.map((labels) => (holds(what, labels) ? labels : []))) : undefined));

/** Asked only of an operation in which the class never occurs. */
export const lacking = (what: What, { kind, of }: Meaning): Meaning =>
  meaning(kind, (all) => (total(all, what) === 0 ? of(all) : undefined));

/** Asks of the class that an earlier question gave as its answer. */
export const ofAnswer = (earlier: Meaning, ask: (what: What) => Meaning): Meaning =>
  meaning(ask(ANYTHING).kind, (all) => {
    const name = earlier.of(all);
    return typeof name === "string" ? ask(name).of(all) : undefined;
  });

export const UNANSWERABLE: Meaning = meaning("unanswerable", () => null);
/** Asked only of an operation that has ended by then. */
export const pastTheEnd = (time: number): Meaning =>
  meaning("unanswerable", (all) => (all.length < time ? null : undefined));

export const at = (minutes: number, seconds = 0): number => minutes * 60 + seconds;
