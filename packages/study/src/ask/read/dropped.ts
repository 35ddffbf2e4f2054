// Drops the words that add nothing, such as "the" and "please". Some add nothing only in certain places.
import { has, is, type Token } from "./tokens.js";

interface Place {
  /** The tokens before it, and those after it that are not small words themselves. */
  before: readonly Token[];
  after: readonly Token[];
  /** The very next token. */
  next?: Token;
}

const isSmall = (token: Token): boolean => is(token, "aux filler");

/** Nothing has been asked yet, in the question or since its last comma. */
function isOpening(token: Token, { before }: Place): boolean {
  const comma = [...before, token].findLastIndex(({ afterComma }) => afterComma);
  return before.slice(Math.max(0, comma)).every((own) => is(own, "filler and also only"));
}

const hasInstant = ({ before, after }: Place): boolean => [...before, ...after].some((own) => is(own, "at then"));

/** Where each of these words says something that labels do not hold. */
const TELLING: [words: RegExp, isTelling: (token: Token, place: Place) => boolean][] = [
  // "Was the leak test OK?", "did they check the anastomosis?"
  [/^(ok|okay|well|check|find)$/, (token, place) => !isOpening(token, place)],
  // "Which tools were different in clipping?"
  [/^(different|distinct|separate|unique)$/, (_, { after }) => !is(after[0], "task term stretch often use gap")],
  // "Was it used about ten times?"
  [/^(about|roughly|approx.*)$/, (_, { after }) => is(after[0], "repeats")],
  // "Was the clipper about to be used?"
  [/^(about|still|yet)$/, (_, { next }) => /^to\b/.test(next?.text ?? "")],
  [/^(really|actually)$/, (_, { after }) => /^(need|requir)/.test(after[0]?.text ?? "")],
  [
    /^(surgeons?|team)$/,
    (_, { next }) => /^(present|there|here|visible|seen|in view|on screen)$/.test(next?.text ?? ""),
  ],
  // "Had the clipper been used at 15:00?" is about the time until then.
  [/^yet$/, (_, place) => hasInstant(place)],
  [
    /^(had|has|have)$/,
    (_, place) =>
      hasInstant(place) &&
      place.after.some(
        (own) =>
          is(own, "use see appear occur done") && /(ed|n|ne|n place)$/.test(own.text) && !own.text.startsWith("on "),
      ),
  ],
];

function inItsPlace(token: Token, at: number, all: readonly Token[]): Token {
  if (!is(token, "aux filler only")) return token;
  const place = {
    before: all.slice(0, at),
    after: all.slice(at + 1).filter((own) => !isSmall(own)),
    next: all[at + 1],
  };
  if (is(token, "only")) {
    const isIdle =
      (token.text === "just" && isOpening(token, place) && !is(place.next, "term") && place.next?.text !== "the") ||
      (has(place.after, "repeats") && !is(place.after[0], "term task"));
    return isIdle ? { ...token, tag: "filler" } : token;
  }
  return TELLING.some(([words, isTelling]) => words.test(token.text) && isTelling(token, place))
    ? { ...token, tag: "unknown" }
    : token;
}

/** What a dropped word says of the next token stays with that, as `afterAux` and `lead`. */
export function withoutSmallWords(written: readonly Token[]): Token[] {
  const all = written.map(inItsPlace);
  const tokens: Token[] = [];
  let pending: Partial<Token> = {};
  for (const [at, token] of all.entries()) {
    if (token.afterComma) pending.afterComma = true;
    // "This phase" points back, as "that phase" does.
    if (is(token, "task") && all[at - 1]?.text === "this") {
      tokens.push({ ...all[at - 1]!, ...pending, tag: "it" });
      pending = {};
    }
    if (is(token, "aux")) pending.afterAux = true;
    if (!isSmall(token)) {
      tokens.push({ ...token, ...pending });
      pending = {};
    } else if (token.text !== "the") pending.lead = token.text;
  }
  // "Hook used, yes or no?"
  if (all.some(({ text }) => text === "yes or no" || text === "y / n") && tokens[0]) tokens[0].afterAux = true;
  const last = all.at(-1);
  if (last?.text === "this" && tokens.at(-1)?.tag !== "operation") tokens.push({ ...last, tag: "it" });
  if (last?.text === "there" && !pending.afterAux) tokens.push({ ...last, tag: "then" });
  return tokens;
}
