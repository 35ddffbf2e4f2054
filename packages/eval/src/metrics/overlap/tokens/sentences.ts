// Where NLTK's English Punkt model ends sentences, which decides whether a full stop is a token of its own.
// Punkt also knows how some 20,000 words are capitalised. `isCommon` stands in for that table.

const words = (list: string): Set<string> => new Set(list.split(/\s+/));

/** A capital after one of these is expected, so it says little. */
const TITLES = words("adm col dr ft gen lt maj messrs mr mrs ms prof rep reps sen st vs");
const ABBREVIATIONS = words(`${[...TITLES].join(" ")} c d e f g h k l m n p r s t v w
  jan feb aug sep sept oct nov dec tues wed fri a.m p.m a.d yr mg ct chg ok sw ave jr sr ph.d m.b.a
  bros cie co corp cos inc ltd s.a u.k u.n u.s u.s.a d.c l.a n.c n.d n.h n.j n.m n.y r.i s.c w.va
  ala ariz calif colo conn fla ga ill kan ky mich minn nev okla ore pa tenn va vt wash wis`);
const OPENERS =
  words(`according although among both but despite even he however i if in indeed instead it many meanwhile
  moreover most nevertheless nonetheless nor separately similarly since so some the there these they this though thus
  under when while yet`);

const BREAKERS = String.raw`[)";}\]*:@'({[‘’“”«»?!]`;
const RUN = String.raw`-{2,}|\.{2,}`;
/** A sentence may end at the last such mark of a word. */
const CANDIDATE = new RegExp(String.raw`[.?!](?=(${BREAKERS}|\s+\S+))`, "y");
const PIECE = new RegExp(String.raw`${RUN}|[^\s("\x60{[:;&#*@)}\],-]\S*?(?=,?(?:\s|$|${BREAKERS}|${RUN}))|\S`, "g");
/** Closing quotes and brackets stay with the sentence before them. */
const CLOSERS = /\s*["')\]}‘’“”«»]+?(?=\s|--|$)/y;

type IsCommon = (word: string) => boolean;

function endsSentence(piece: string, next: string, isCommon: IsCommon): boolean {
  if (!piece.endsWith(".")) return piece === "?" || piece === "!";
  const body = piece.slice(0, -1).toLowerCase();
  const abbreviated = body.endsWith(".") || ABBREVIATIONS.has(body.slice(body.lastIndexOf("-") + 1));
  const initial = /^[\p{L}_]$/u.test(body);
  if (!abbreviated && !initial && !/^-?[.,]?\d[\d,.-]*$/.test(body)) return true;
  if (/^(?:\p{Ll}|[;:,.!?]$)/u.test(next) || (abbreviated && initial)) return false;
  if (!/^\p{Lu}/u.test(next)) return !abbreviated;
  if (!abbreviated && !initial) return true;
  const word = next.toLowerCase().replace(/\.$/, "");
  return OPENERS.has(word) || (!TITLES.has(body) && isCommon(word));
}

/** Each word that might end a sentence: its text with what follows, and where that sentence would end. */
function* candidates(text: string): Generator<{ context: string; end: number }> {
  for (const { 0: word, index: start } of text.matchAll(/(?<!\S)[^\s.?!]*[.?!]\S*/g)) {
    const mark = [...word.matchAll(/[.?!]/g)].findLast(({ index }) => {
      CANDIDATE.lastIndex = start + index;
      return CANDIDATE.test(text);
    });
    if (!mark) continue;
    CANDIDATE.lastIndex = start + mark.index;
    yield { context: word.slice(0, mark.index + 1) + CANDIDATE.exec(text)![1]!, end: start + mark.index + 1 };
  }
}

export function splitSentences(text: string, isCommon: IsCommon): string[] {
  const sentences: string[] = [];
  let start = 0;
  const cut = (end: number): void => {
    const sentence = text.slice(start, end);
    sentences.push(start === 0 ? sentence.trimEnd() : sentence.trim());
    start = end;
  };
  for (const { context, end } of candidates(text)) {
    const pieces = context.match(PIECE)!;
    if (!pieces.some((piece, i) => i + 1 < pieces.length && endsSentence(piece, pieces[i + 1]!, isCommon))) continue;
    CLOSERS.lastIndex = end;
    cut(CLOSERS.test(text) ? CLOSERS.lastIndex : end);
  }
  cut(text.length);
  return sentences;
}
