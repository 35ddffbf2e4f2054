// Known words that, beside certain others, are about something that labels do not hold.
import { isInstrument } from "../words.js";
import { isPart } from "./cursor.js";
import { has, is, termOf, type Token } from "./tokens.js";

export interface Around {
  before?: Token;
  after?: Token;
  all: readonly Token[];
}

const isThing = (token: Token | undefined): boolean => is(token, "term") && !isPart(termOf(token!));
export const isTool = (token: Token | undefined): boolean =>
  is(token, "term task") && isInstrument(termOf(token!).task!);
const isMeasured = (all: readonly Token[]): boolean =>
  has(all, "long time unit amount share much more less most least longest shortest always whole");

const SENSES: ((token: Token, around: Around) => boolean | undefined)[] = [
  // Beside a class, these words are about what it is like, what befell it, what it caused or what it held.
  (token, { before, after, all }) =>
    /^(breaks?|opening|covered)$/.test(token.text) &&
    isThing(before) &&
    !is(after, "between share amount") &&
    !is(all[all.indexOf(token) - 2], "longest shortest"),
  ({ text }, { before, after }) => text === "full" && isThing(before) && !is(after, "operation time long term amount"),
  (token, { before, after }) =>
    is(token, "first last") &&
    / (with|on)$/.test(token.text) &&
    is(before, "term") &&
    !isThing(before) &&
    !is(after, "task"),
  ({ text }, { after }) => text === "opening" && is(after, "of"),
  ({ text }, { all }) => /^(leads|led) /.test(text) && all.some(isThing),
  (token, { after, all }) =>
    token.text === "part" && ((is(after, "of") && isThing(all[all.indexOf(token) + 2])) || is(after, "see")),
  // "Was the leak test passed?" and "was the hook running?" measure no time.
  (token, { all }) =>
    is(token, "occur") &&
    /^(passed|takes?|took|taken|ma[kd]e up|occup\w+|cover\w*)$/.test(token.text) &&
    !isMeasured(all) &&
    !all.some((own) => is(own, "task") && !isTool(own)),
  (token, { before, after, all }) =>
    /^(go|went|going|runs?|ran|running)$/.test(token.text) &&
    isTool(before) &&
    !is(after, "away not") &&
    !isMeasured(all),

  // An instrument's size, speed, place or number is not its time.
  ({ text }, { all }) =>
    /^(biggest|smallest|highest|lowest|(fast|quick|slow)(er|est)|m..imum)$/.test(text) &&
    !has(all, "use see appear time long stretch gap share often many") &&
    all.some((own) => isThing(own) || isTool(own)),
  ({ text }, { before, all }) =>
    /^(longer|shorter)$/.test(text) && isTool(before) && /^(is|are)$/.test(before!.lead ?? "") && !has(all, "use see"),
  (token, { after }) =>
    is(token, "more less") && is(after, "term") && isTool(after) && /(?<!scissor|shear|forcep)s$/.test(after!.text),
  (token, { after, all }) =>
    (token.text === "length" || (token.text === "how long" && after?.afterAux)) &&
    all.every((own) => is(own, "long what of term")) &&
    all.some(isTool),
  // "How much irrigation was used?"
  (token, { after, all }) => is(token, "much") && is(after, "term") && !after!.afterAux && !has(all, "time"),
  // "How much of the hook is visible?" and "the end of the hook" are about its parts.
  (token, { after, all }) => {
    const [tool, next] = all.slice(all.indexOf(token) + 2);
    if (!is(after, "of") || !is(tool, "term") || !isTool(tool)) return false;
    if (is(token, "share much")) return is(next, "see") && next!.afterAux;
    return /^(start|end|beginning)$/.test(token.text) && (!next || (is(next, "see") && !has(all, "long")));
  },
  // "The phase number", and "what percentage of the tools", are no count and no share of time.
  ({ text }, { before }) => text === "number" && is(before, "task"),
  (token, { after, all }) => {
    const next = all[all.indexOf(token) + 2];
    return is(token, "share") && ((is(after, "of") && is(next, "task")) || (after?.text === "in" && next?.afterAux));
  },

  // "The last case" is not this one.
  (token, { after }) => is(token, "operation") && /^(a|an|any)$/.test(token.lead ?? "") && !is(after, "task"),
  (token, { before, after }) =>
    is(token, "operation") &&
    !token.afterAux &&
    !(is(after, "task") && !after!.afterAux) &&
    (is(before, "first last ordinal longest shortest other every mean") ||
      /^(next|previous|which)$/.test(before?.text ?? "")),

  // Labels say that an instrument is in view, and not that it is switched on, full or inside something.
  ({ text }, { before, after }) => text === "on" && isThing(before) && (!is(after, "term operation") || after!.loose),
  ({ text }, { before, after }) =>
    /^(in|inside|within)$/.test(text) && isThing(after) && !after!.afterAux && before && !is(before, "use time long"),
  (token, { after }) => is(token, "whole") && !after,
  // "Beyond the hook", "between the clipper and the scissors" and "in Calot's triangle" are places.
  ({ text }, { after, all }) => {
    const isOfTriangle = after?.loose && after.text.endsWith("triangle");
    if ((text === "on" && isOfTriangle && all.some(isTool)) || (text === "across" && is(after, "see"))) return true;
    const isOfThing = /^(beyond|past|ahead of|between)$/.test(text) && isTool(after);
    return (
      (isOfThing || (isOfTriangle && /^(in|inside|within|outside)\b/.test(text))) &&
      !has(all, "long time when often share gap stretch task use appear occur") &&
      !has(all, "more less most least longest shortest sooner later first last")
    );
  },

  // "When was clipping again?" asks to be told again.
  ({ text }, { all }) =>
    text === "again" && has(all, "when what") && !has(all, "use see appear occur start enter done"),
  // "When clipping was done" may be during it or after it.
  (token, { before, all }) =>
    token.text === "done" && token.afterAux && is(all[all.indexOf(token) - 2], "when") && !before!.afterAux,
];

export const hasOtherSense = (token: Token, around: Around): boolean => SENSES.some((sense) => sense(token, around));
