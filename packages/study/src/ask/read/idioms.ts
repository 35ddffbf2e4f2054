// Words whose meaning depends on their neighbours.
import { hasOtherSense, isTool, type Around } from "./senses.js";
import { has, is, type Token } from "./tokens.js";

type Idiom = (token: Token, around: Around) => Token[] | undefined;

const VERB =
  /^(dissect|clip|packaged?|pack|bag|clean|extract|retract|retrieve|prepare|irrigate)\b(?! appl)(?= |(?<!bag)$)/;

const IDIOMS: Idiom[] = [
  // "The second to last phase" is not the second one before the last.
  (token, { before, after }) => {
    if (token.text === "penultimate" || (token.text === "next" && after?.text === "to"))
      return [
        { ...token, tag: "ordinal", value: 2 },
        ...(token.text === "next" ? [] : [{ ...token, tag: "last" as const }]),
      ];
    const isPlace = is(before, "ordinal") || before?.text === "next";
    return isPlace && is(token, "until from") && is(after, "last longest shortest") ? [] : undefined;
  },
  // Labels have no present moment. A question may give one, or the answer before it.
  (token, { all }) => {
    if (!is(token, "now")) return undefined;
    const isOpening = token.text === "now" && all.slice(0, all.indexOf(token)).every((own) => is(own, "and also"));
    return isOpening || has(all, "clock amount at then") ? [] : [{ ...token, tag: "then" }];
  },
  // "How long did it take for the hook to appear?" asks when, and "how many minutes in Calot" asks how long.
  (token, { after, all }) => {
    const isWait = all.some(({ text }) => /^to (appear|show up|come in|enter|be used|be seen|start|begin)/.test(text));
    if (isWait && is(token, "long time")) return [{ ...token, tag: "when", text: "how soon" }];
    const isWithin =
      /^how many \w+ in$/.test(token.text) &&
      after &&
      !after.afterAux &&
      !has(all, "appear start enter first last end");
    return isWithin
      ? [
          { ...token, tag: "long" },
          { ...token, tag: "during", text: "during" },
        ]
      : undefined;
  },
  // In "how long did it last?", it is no place in an order.
  (token, { before, after, all }) => {
    const isMeasured = has(all, "long longest shortest more less above below done unit");
    const isAfterSubject = is(before, "term task it operation stretch use") && before!.text !== "used";
    const isOrder =
      token.afterAux || is(after, "use see appear stretch time term task amount unit occur half operation");
    return token.text === "last" && isMeasured && isAfterSubject && !isOrder ? [{ ...token, tag: "occur" }] : undefined;
  },
  // An "operative phase" is a phase.
  (token, { after }) =>
    is(token, "operation") && !token.afterAux && is(after, "task") && !after!.afterAux ? [] : undefined,
  // "How many seconds in did it appear?" asks when.
  (token, { before, after, all }) => {
    const at = all.indexOf(token);
    const isInto = (long?: Token, word?: Token, next?: Token): boolean =>
      is(long, "long") && /^in(to)?$/.test(word?.text ?? "") && !word!.afterAux && !!next?.afterAux;
    if (isInto(before, token, after)) return [];
    return isInto(token, after, all[at + 2]) ? [{ ...token, tag: "when", text: "when" }] : undefined;
  },
  // "When did it appear, in seconds?" gives only a unit, and "what time did it take?" asks how long.
  (token, { all }) => {
    const isWhen = all.some((own, at) => is(own, "when") || (is(own, "time") && is(all[at + 2], "first last")));
    const isSpent = all.some((own) => is(own, "occur") && /^(take|took|spen[dt])$/.test(own.text));
    if (token.text === "what time" && token === all[0] && isSpent) return [{ ...token, tag: "long" }];
    return is(token, "long") && token.text.startsWith("in ") && isWhen ? [] : undefined;
  },
  // To "go out of view" is to leave, and not to be absent.
  (token, { before, all }) => {
    const isGoing = is(token, "away") && /^(go|went|going)$/.test(before?.text ?? "");
    const isTimed = has(all, "long longest shortest amount");
    return isGoing && !isTimed ? [{ ...token, tag: "leave" }] : undefined;
  },
  // Labels do not tell two graspers apart.
  (token, { after, all }) => {
    const isAlone = all.filter((own) => is(own, "term")).length === 1;
    const isApart = /^(different|distinct|separate)$/.test(token.lead ?? "") || (token.lead === "both" && isAlone);
    return isApart && is(token, "term") && isTool(token) && !is(after, "stretch") && after?.text !== "uses"
      ? [{ ...token, tag: "other" }, token]
      : undefined;
  },
  // "Time to dissect the gallbladder" is not the time until then.
  (token, { after }) => (token.text === "to" && is(after, "term") && VERB.test(after!.text) ? [] : undefined),
  // "Between the hook and the bipolar, which was used more?"
  (token, { all }) => {
    const [first, , second, then] = all.slice(1);
    const isChoice =
      token === all[0] && is(token, "between") && is(first, "term") && is(second, "term") && is(then, "what");
    return isChoice && has(all, "more less sooner later") ? [] : undefined;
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

/** "Wasn't the hook used?" asks whether it was, and "no, the clipper" puts the last question right. */
export function withoutOpeningDenial(tokens: readonly Token[]): readonly Token[] {
  const [first, next, ...others] = tokens;
  if (is(first, "and also")) return [first!, ...withoutOpeningDenial(tokens.slice(1))];
  if (!next || !is(first, "not")) return tokens;
  if (first!.contracted) return [{ ...next, afterAux: true }, ...others];
  return first!.text === "no" && next.afterComma ? [{ ...first!, tag: "also" }, next, ...others] : tokens;
}

export function withIdioms(all: readonly Token[]): Token[] {
  const tokens = all.flatMap((token, at) => {
    const around = { before: all[at - 1], after: all[at + 1], all };
    if (hasOtherSense(token, around)) return { ...token, tag: "unknown" as const };
    return IDIOMS.reduce<Token[] | undefined>((found, idiom) => found ?? idiom(token, around), undefined) ?? token;
  });
  return withWholeFirst(withActiveVoice(tokens));
}
