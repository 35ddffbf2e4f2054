// Words whose meaning depends on their neighbours.
import { isPart } from "./cursor.js";
import { is, type Token } from "./tokens.js";

type Idiom = (token: Token, around: { before?: Token; after?: Token; all: readonly Token[] }) => Token[] | undefined;

const VERB =
  /^(dissect|clip|packaged?|pack|bag|clean|extract|retract|retrieve|prepare|irrigate)\b(?! appl)(?= |(?<!bag)$)/;

const unknown = (token: Token): Token[] => [{ ...token, tag: "unknown" }];
const isThing = (token: Token | undefined): boolean => is(token, "term") && !isPart(token!.terms![0]!);

const IDIOMS: Idiom[] = [
  // In "how long did it last?", it is no place in an order.
  (token, { before, after, all }) => {
    const isMeasured = all.some((own) => is(own, "long longest shortest more less above below done unit"));
    const isAfterSubject = is(before, "term task it operation stretch use") && before!.text !== "used";
    const isOrder =
      token.afterAux || is(after, "use see appear stretch time term task amount unit occur half operation");
    return token.text === "last" && isMeasured && isAfterSubject && !isOrder ? [{ ...token, tag: "occur" }] : undefined;
  },
  // An "operative phase" is a phase, and "the last case" is not this one.
  (token, { before, after }) => {
    if (!is(token, "operation") || token.afterAux) return undefined;
    if (is(after, "task") && !after!.afterAux) return [];
    const isAnother =
      is(before, "first last ordinal longest shortest other every mean") ||
      /^(next|previous|which)$/.test(before?.text ?? "");
    return isAnother ? unknown(token) : undefined;
  },
  // Labels say that an instrument is in view, and not that it is switched on, full or inside something.
  (token, { before, after }) => {
    const isSwitched = token.text === "on" && isThing(before) && !is(after, "term operation");
    const isInside =
      /^(in|inside|within)$/.test(token.text) &&
      isThing(after) &&
      !after!.afterAux &&
      before !== undefined &&
      !is(before, "use time long");
    return isSwitched || isInside || (is(token, "whole") && !after) ? unknown(token) : undefined;
  },
  // "How long is the hook?" and "how much irrigation was used?" ask for a size.
  (token, { after, all }) => {
    const isBare = all.every((own) => is(own, "long what of term")) && all.some(isThing);
    const isLength = isBare && (token.text === "length" || (token.text === "how long" && !!after?.afterAux));
    return isLength ||
      (is(token, "much") && is(after, "term") && !after!.afterAux && !all.some((own) => is(own, "time")))
      ? unknown(token)
      : undefined;
  },
  // "Time to dissect the gallbladder" is not the time until then.
  (token, { after }) => (token.text === "to" && is(after, "term") && VERB.test(after!.text) ? [] : undefined),
  // "Between the hook and the bipolar, which was used more?"
  (token, { all }) => {
    const [first, , second, then] = all.slice(1);
    const isChoice =
      token === all[0] && is(token, "between") && is(first, "term") && is(second, "term") && is(then, "what");
    return isChoice && all.some((own) => is(own, "more less sooner later")) ? [] : undefined;
  },
  // "Once clipping had started."
  (token, { after }) => (token.text === "once" && is(after, "term") ? [{ ...token, tag: "after" }] : undefined),
];

/** "During the whole of clipping" is that phase. Only a yes-or-no question makes more of it. */
function withWholeFirst(tokens: readonly Token[]): Token[] {
  const moved = [...tokens];
  for (let at = moved.length - 1; at > 0; at--) {
    if (!is(moved[at], "whole") || !is(moved[at - 1], "during throughout")) continue;
    const [whole] = moved.splice(at, is(moved[at + 1], "of") ? 2 : 1);
    if (!is(moved[at], "operation")) moved.splice(at - 1, 0, whole!);
  }
  return moved;
}

/** "Clipping was followed by what?" asks what came after clipping. */
function withActiveVoice(tokens: readonly Token[]): readonly Token[] {
  const at = tokens.findIndex((own) => own.text.endsWith("ed by") && is(own, "directly"));
  const [subject, directly, side, next] = tokens.slice(at - 1);
  if (at < 1 || !is(subject, "term it") || is(next, "term")) return tokens;
  const others = [...tokens.slice(0, at - 1), ...tokens.slice(at + 2)].map((own) => ({ ...own, afterAux: false }));
  return [
    ...others,
    directly!,
    { ...side!, tag: is(side, "before") ? "after" : "before" },
    { ...subject!, afterAux: false },
  ];
}

export function withIdioms(all: readonly Token[]): Token[] {
  const tokens = all.flatMap((token, at) => {
    const around = { before: all[at - 1], after: all[at + 1], all };
    return IDIOMS.reduce<Token[] | undefined>((found, idiom) => found ?? idiom(token, around), undefined) ?? token;
  });
  return withWholeFirst(withActiveVoice(tokens));
}
