// Words whose meaning depends on their neighbours.
import { isInstrument } from "../words.js";
import { isPart } from "./cursor.js";
import { is, type Token } from "./tokens.js";

type Idiom = (token: Token, around: { before?: Token; after?: Token; all: readonly Token[] }) => Token[] | undefined;

const VERB =
  /^(dissect|clip|packaged?|pack|bag|clean|extract|retract|retrieve|prepare|irrigate)\b(?! appl)(?= |(?<!bag)$)/;

const unknown = (token: Token): Token[] => [{ ...token, tag: "unknown" }];
const isThing = (token: Token | undefined): boolean => is(token, "term") && !isPart(token!.terms![0]!);
const isTool = (token: Token | undefined): boolean => is(token, "term task") && isInstrument(token!.terms![0]!.task!);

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
    return isOpening || all.some((own) => is(own, "clock amount at then")) ? [] : [{ ...token, tag: "then" }];
  },
  // "How long did it take for the hook to appear?" asks when, and "how many minutes in Calot" asks how long.
  (token, { after, all }) => {
    const isWait = all.some(({ text }) => /^to (appear|show up|come in|enter|be used|be seen|start|begin)/.test(text));
    if (isWait && is(token, "long time")) return [{ ...token, tag: "when", text: "how soon" }];
    const isWithin =
      /^how many \w+ in$/.test(token.text) &&
      after &&
      !after.afterAux &&
      !all.some((own) => is(own, "appear start enter first last end"));
    return isWithin
      ? [
          { ...token, tag: "long" },
          { ...token, tag: "during", text: "during" },
        ]
      : undefined;
  },
  // Beside a class, these words are about what it is like, what befell it, what it caused or what it held.
  (token, { before, after, all }) => {
    const isTimed = all.some((own) => is(own, "use see appear time long stretch gap share"));
    const isOther = [
      /^(breaks?|opening|closing|covered)$/.test(token.text) &&
        isThing(before) &&
        !is(after, "between share amount") &&
        !is(all[all.indexOf(token) - 2], "longest shortest"),
      token.text === "full" && isThing(before) && !is(after, "operation time long term amount"),
      /^(biggest|smallest|fastest|quickest|slowest|m..imum)$/.test(token.text) &&
        !isTimed &&
        all.some((own) => isThing(own) || isTool(own)),
      is(token, "first last") &&
        / (with|on)$/.test(token.text) &&
        is(before, "term") &&
        !isThing(before) &&
        !is(after, "task"),
      /^(leads|led) /.test(token.text) && all.some(isThing),
      token.text === "part" && ((is(after, "of") && isThing(all[all.indexOf(token) + 2])) || is(after, "see")),
    ];
    return isOther.includes(true) ? unknown(token) : undefined;
  },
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
    if (is(token, "operation") && /^(a|an|any)$/.test(token.lead ?? "") && !is(after, "task")) return unknown(token);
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
    const isBare = all.every((own) => is(own, "long what of term")) && all.some(isTool);
    const isLength = isBare && (token.text === "length" || (token.text === "how long" && !!after?.afterAux));
    return isLength ||
      (is(token, "much") && is(after, "term") && !after!.afterAux && !all.some((own) => is(own, "time")))
      ? unknown(token)
      : undefined;
  },
  // "Beyond the hook", "between the clipper and the scissors" and "in Calot's triangle" are places.
  (token, { after, all }) => {
    const isOfThing = /^(beyond|past|ahead of|between)$/.test(token.text) && isTool(after);
    const isOfTriangle =
      /^(in|inside|within|outside)\b/.test(token.text) && after?.loose && after.text.endsWith("triangle");
    const isTimed = all.some((own) =>
      is(
        own,
        "long time when often share gap stretch task use appear occur more less most least longest shortest sooner later first last",
      ),
    );
    return (isOfThing || isOfTriangle) && !isTimed ? unknown(token) : undefined;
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
    return isChoice && all.some((own) => is(own, "more less sooner later")) ? [] : undefined;
  },
  // "When clipping was done" may be during it or after it.
  (token, { all }) => {
    const at = all.indexOf(token);
    const isClause = token.text === "done" && token.afterAux && is(all[at - 2], "when") && !all[at - 1]!.afterAux;
    return isClause ? unknown(token) : undefined;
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
    return IDIOMS.reduce<Token[] | undefined>((found, idiom) => found ?? idiom(token, around), undefined) ?? token;
  });
  return withWholeFirst(withActiveVoice(tokens));
}
