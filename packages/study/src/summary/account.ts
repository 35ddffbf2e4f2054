// The sentences about what happened: the phases, what was in each, and each class over the whole operation.
import { groupBy } from "@surgkit/base/internal";
import { list, plainName } from "@surgkit/datasets/internal";
import { intersect, secondsIn, unite } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import {
  classInWords,
  clock,
  isEvent,
  isInstrument,
  isStage,
  lengthInWords,
  pluralOf,
  spanInWords,
  spoken,
} from "../ask/words.js";
import { capitalised } from "../cohort/words.js";
import { doubtedIn, evidenceOf, occurring, sentence, type Claim, type Testimony } from "./testimony.js";
import type { SummarySentence } from "./types.js";

/** With more stretches than this, only their number and range are said. */
const MOST_TOLD = 3;

const nameOf = ({ task, label }: Claim): string => classInWords(task, label);
const lengthOf = (spans: readonly Span[]): string => lengthInWords(secondsIn(spans));
const longestOf = (spans: readonly Span[]): Span => spans.reduce((a, b) => (b.to - b.from > a.to - a.from ? b : a));
const byLength = (a: Claim, b: Claim): number => secondsIn(b.spans) - secondsIn(a.spans);

/** The words before a class's length. What people said is stated, and what a model said is reported. */
function lead(claim: Claim, { says, predicted }: Testimony): string {
  if (predicted) return `${says.toLowerCase()} ${nameOf(claim)} for`;
  if (isStage(claim.task)) return `${nameOf(claim)} took`;
  return `${nameOf(claim)} ${isInstrument(claim.task) && claim.label.endsWith("s") ? "were" : "was"} seen for`;
}

/** A phase can have gone on only in a gap beside it, and an instrument can have been in any. */
const isCut = ({ spans }: Claim, { unwatched, multiLabel }: Testimony): boolean =>
  unwatched.some((gap) => multiLabel || spans.some(({ from, to }) => gap.to === from || gap.from === to));

/** One class over the whole operation. */
function timesOf(claim: Claim, testimony: Testimony): string {
  const { spans, doubted } = claim;
  const opening = `${capitalised(lead(claim, testimony))} ${isCut(claim, testimony) ? "at least " : ""}${lengthOf(spans)}`;
  const range = `between ${clock(spans[0]!.from)} and ${clock(spans.at(-1)!.to)}`;
  const when =
    spans.length <= MOST_TOLD
      ? list(spans.map((span) => `from ${spanInWords(span)}`))
      : `in ${spans.length} stretches ${range}, the longest from ${spanInWords(longestOf(spans))}`;
  return `${opening}, ${when}${doubted.length > 0 ? `, and is unsure of another ${lengthOf(doubted)}` : ""}`;
}

/** The length of the operation and its longest phase. `isWhole` if it cannot have gone on before or after them. */
export function overview(phases: readonly Testimony[], isWhole: boolean): SummarySentence[] {
  const known = unite(phases.flatMap(({ watched }) => watched));
  const claims = phases.flatMap(occurring);
  if (claims.length === 0) return [];
  const { task, says, predicted } = phases.at(-1)!;
  const whole = { from: known[0]!.from, to: known.at(-1)!.to };
  const source = phases.length > 1 ? "Labels and predictions together give" : says;
  const opening = predicted ? `${source} an operation of` : "The operation took";
  const length = `${opening} ${isWhole ? "" : "at least "}${lengthOf([whole])}, from ${spanInWords(whole)}`;
  const sentences = sentence("overview", length, known, claims);

  const [longest, next] = claims.toSorted(byLength) as [Claim, Claim?];
  const open = secondsIn(phases[0]!.unwatched) + secondsIn(doubtedIn(phases[0]!));
  // Unseen or doubtful time could put the next one ahead.
  if (phases.length > 1 || !next || secondsIn(longest.spans) <= secondsIn(next.spans) + open) return sentences;
  const percent = (100 * secondsIn(longest.spans)) / (whole.to - whole.from);
  const share = open > 0 ? `at least ${Math.floor(percent)}%` : `${Math.round(percent)}%`;
  const subject = predicted ? `${says} ${nameOf(longest)} as` : `${capitalised(nameOf(longest))} was`;
  const text = `${subject} the longest ${plainName(task)}, with ${share} of that time`;
  return [...sentences, ...sentence("overview", text, evidenceOf([longest]), [longest])];
}

/** `isPart` if the phase may have gone on beyond its spans. */
function during(phase: Claim, isPart: boolean, testimony: Testimony): SummarySentence[] {
  const { claims, watched, predicted } = testimony;
  const inside = claims
    .map((own) => ({ ...own, spans: intersect(own.spans, phase.spans) }))
    .filter(({ spans }) => spans.length > 0)
    .sort(byLength);
  const seen = intersect(watched, phase.spans);
  const part = isPart || secondsIn(phase.spans) - secondsIn(seen) >= 1 ? `${lengthOf(seen)} of ` : "";
  const when = `${part}${phase.accuracy && !predicted ? "what is predicted as " : ""}${nameOf(phase)}`;
  const what = list(
    inside.map((own, i) => `${i === 0 ? lead(own, testimony) : `${nameOf(own)} for`} ${lengthOf(own.spans)}`),
  );
  return sentence("course", `During ${when}, ${what}`, evidenceOf(inside), [phase, ...inside]);
}

/** Each phase with what was in it. A predicted one takes its place by its longest stretch, since a stray one may come anywhere. */
export function course(phases: readonly Testimony[], others: readonly Testimony[]): SummarySentence[] {
  const startOf = ({ spans, accuracy }: Claim): number => (accuracy ? longestOf(spans) : spans[0]!).from;
  return phases
    .flatMap((testimony) => occurring(testimony).map((claim) => ({ claim, testimony })))
    .sort((a, b) => startOf(a.claim) - startOf(b.claim))
    .flatMap(({ claim, testimony }) => [
      ...sentence("course", timesOf(claim, testimony), evidenceOf([claim]), [claim]),
      ...others
        .filter(({ task }) => isInstrument(task) || isEvent(task))
        .flatMap((other) => during(claim, isCut(claim, testimony), other)),
    ]);
}

/** Each class of a task besides the phases and, where several may hold, those that were absent from the time that was watched. */
export function totals(testimony: Testimony): SummarySentence[] {
  const { task, says, claims, watched, unwatched, multiLabel, predicted } = testimony;
  const section = isInstrument(task) ? "instruments" : "events";
  const present = occurring(testimony)
    .sort((a, b) => a.spans[0]!.from - b.spans[0]!.from)
    .flatMap((own) => sentence(section, timesOf(own, testimony), evidenceOf([own]), [own]));
  const absent = claims.filter(({ spans, doubted }) => spans.length + doubted.length === 0);
  if (!multiLabel || absent.length === 0) return present;
  const names = list(
    absent.map((own) => (isInstrument(task) ? spoken(own.label) : nameOf(own))),
    "or",
  );
  const when =
    unwatched.length === 0
      ? "at any time"
      : `in the ${lengthOf(watched)} that ${predicted ? "it watched" : "they cover"}`;
  return [...present, ...sentence(section, `${says} no ${names} ${when}`, watched, absent)];
}

/** A label of the whole recording says nothing of when. */
export const wholeLabels = (testimony: Testimony): SummarySentence[] =>
  occurring(testimony).flatMap((own) =>
    sentence("overview", `${testimony.says} ${nameOf(own)} for the recording as a whole`, testimony.watched, [own]),
  );

/** What a model said that the account does not state. */
export function doubts(testimony: Testimony): SummarySentence[] {
  const { task, claims, unreliable, watched } = testimony;
  const unsure = claims.filter(({ doubted }) => doubted.length > 0);
  const spans = unite(unsure.flatMap(({ doubted }) => doubted));
  const only = unsure.filter((own) => own.spans.length === 0).map(nameOf);
  const possible = only.length > 0 ? `, which leaves open whether there was any time with ${list(only, "or")}` : "";
  const brief = `For ${lengthOf(spans)} the model's predictions of ${pluralOf(task)} are too brief or uncertain to state${possible}`;
  const poor = `Nothing is said of the model's predictions of ${list(unreliable.map(nameOf))}, which validation does not support`;
  return [
    ...sentence("gaps", brief, spans, unsure),
    ...sentence("gaps", poor, unreliable.length > 0 ? watched : [], unreliable),
  ];
}

/** Excluded time, and by task the other time of which nothing is known. */
export function gaps(excluded: readonly Span[], unknown: ReadonlyMap<string, Span[]>): SummarySentence[] {
  const alike = groupBy(unknown.keys(), (task) => JSON.stringify(unknown.get(task)));
  return [
    ...sentence(
      "gaps",
      `Nothing is said of ${lengthOf(excluded)} of the recording, which is excluded for privacy`,
      excluded,
    ),
    ...[...alike.values()].flatMap((tasks) => {
      const spans = unknown.get(tasks[0]!)!;
      return sentence(
        "gaps",
        `Nothing is known of the ${list(tasks.map(pluralOf), "or")} for ${lengthOf(spans)}`,
        spans,
      );
    }),
  ];
}
