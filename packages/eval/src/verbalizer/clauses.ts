// Cuts English into clauses, and finds what each denies or doubts. After NegEx (Chapman et al., 2001).

const NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];

/** Enough for "clips" to meet "clip" and "dissecting" to meet "dissection". Both sides of a match go through it. */
function stem(word: string): string {
  if (NUMBERS.includes(word)) return String(NUMBERS.indexOf(word));
  if (word.length < 4) return word;
  const singular = word.replace(/ies$/, "y").replace(/(?<![su])s$/, "");
  return singular.replace(/(?<=\p{L}{4})(?:ing|ion|ed|e)$/u, "").replace(/([pt])\1$/, "$1");
}

/** Lower-case words, and the marks that end a clause. */
function tokenize(text: string): string[] {
  const plain = text
    .normalize("NFKC")
    .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ")
    .toLowerCase()
    .replace(/[‘’]/g, "'")
    .replace(/\bcan't\b|\bcannot\b/g, "can not")
    .replace(/n't\b/g, " not")
    .replace(/\b(it|there|that)'s\b/g, "$1 is")
    .replace(/'s\b/g, "")
    // However it is punctuated, an opening "no" that stands alone is a reply, and denies nothing after it.
    .replace(
      /^\W{0,9}(?:(?:the )?answer(?: is)?\W{1,9})?(yes|no)(?=[ *_]{0,9}(?:[,.!:–—(\n]|- |$)| (?:the|there|it|i)\b)/,
      "$1.",
    )
    // A list's numbers and a scale's ends are not ratings.
    .replace(/^[ \t]*\d+[.)][ \t]+(?=\S)/gm, "")
    .replace(/(?<=\w) ?(?:\/ ?|out of )(?:\d+|five|ten)\b|\bscale (?:of|from) \d+ ?(?:-|–|to) ?\d+|\b\d+-point\b/g, "");
  return plain.match(/\d+(?:\.\d+)?(?![\p{L}\d])|[\p{L}\p{M}\d]+|[.,;!?\n]/gu) ?? [];
}

const isWord = (token: string): boolean => !/^[.,;!?\n]$/.test(token);

/** A term as clauses spell it. */
export const stemsOf = (term: string): string[] => tokenize(term).filter(isWord).map(stem);

const set = (words: string): Set<string> => new Set(words.split(" "));
const BREAKS = set(". ; ! ? \n but however although though whereas while because since yet only except");
const JOINS = set(", and with so");
const OPENINGS = set("the there it a an i");
const VERBS = set("is are was were has have had do does did can could will would may might appears seems remains");
const DENIALS = set(
  "no not never without neither nor none nothing absence lacks lack lacking free fails failed instead rather",
);
/** Denials that come after what they deny. */
const LATE_DENIALS = set(
  "absent missing unmet unachieved incomplete insufficient insufficiently inadequate inadequately",
);
/** What a "not" must lead to if it is to deny the subject before it: "is not seen", as against "is not controlled". */
const PRESENCE =
  /^(?:see|seen|visible|visuali[sz]ed|present|there|in|used|shown|observed|noted|identified|detected|evident|apparent|found|appear|occur|happen|achieved|met|satisfied|fulfilled|obtained|reached|involved|$)$/;
const FILLERS = set("be been being to yet fully clearly completely currently actually really seem");
const DOUBT =
  /\b(?:may|might|maybe|perhaps|possibl[ey]|could(?! not)|whether|if|unclear|uncertain|unsure|unknown|questionable|inconclusive|either|suspected|risk of|must|should|would)\b|\b(?:not|unable to|hard to|difficult to|impossible to)(?: be)? (?:sure|certain|know|tell|say|judged?|determined?|assess(?:ed)?|confirm(?:ed)?|ruled? out|excluded)\b|\bis not clear$|\bnot enough\b/;

export interface Clause {
  stems: string[];
  /** It will not commit itself, as in "there may be bleeding". "Likely" and "appears" do commit. */
  doubtful: boolean;
  /** Whether the words from `from` up to `to` are denied. */
  denies(from: number, to: number): boolean;
  /** Whether it has any denial. */
  negative: boolean;
}

function deniesSubject(words: readonly string[], at: number): boolean {
  if (LATE_DENIALS.has(words[at]!)) return words[at - 1] !== "not";
  if (["no", "none"].includes(words[at]!) && at === words.length - 1) return true;
  if (!(["not", "never"].includes(words[at]!) || (words[at] === "no" && words[at + 1] === "longer"))) return false;
  const next = words.slice(at + 1, at + 6).find((word) => !FILLERS.has(word) && word !== "longer") ?? "";
  return (
    PRESENCE.test(next) &&
    (next !== "in" ||
      /^in (?:the |this )?(?:use|view|frame|field|video|clip)/.test(words.slice(at + 1, at + 5).join(" ")))
  );
}

function toClause(words: string[]): Clause {
  const denial = words.findIndex(
    (word, at) => DENIALS.has(word) && (word !== "free" || ["of", "from"].includes(words[at + 1] ?? "")),
  );
  const firstDenial = denial < 0 ? Infinity : denial;
  const lastLookingBack = words.findLastIndex((_, at) => deniesSubject(words, at));
  return {
    stems: words.map(stem),
    doubtful: DOUBT.test(words.join(" ")),
    denies: (from, to) => firstDenial < from || lastLookingBack >= to,
    negative: firstDenial < Infinity || lastLookingBack >= 0,
  };
}

/** "A is seen and B is not" holds two clauses, and "A and B are not seen" one. */
function splitAtJoins(tokens: readonly string[]): string[][] {
  const pieces: string[][] = [[]];
  for (const token of tokens) {
    if (JOINS.has(token)) pieces.push([]);
    if (isWord(token)) pieces.at(-1)!.push(token);
  }
  const hasVerb = pieces.map((words) => words.some((word) => VERBS.has(word) || LATE_DENIALS.has(word)));
  const lastVerb = hasVerb.lastIndexOf(true);
  const clauses: string[][] = [[]];
  let whole = false;
  for (const [i, words] of pieces.entries()) {
    // In "with no smoke, the hook is seen", the comma ends the denial.
    const afresh = hasVerb[i] && OPENINGS.has(words[0]!) && pieces[i - 1]?.some((word) => DENIALS.has(word));
    if (afresh || (whole && i <= lastVerb)) {
      clauses.push([]);
      whole = false;
    }
    for (const word of words) clauses.at(-1)!.push(word);
    whole ||= hasVerb[i]!;
  }
  return clauses;
}

/** Questions assert nothing, and are left out. */
export function clausesOf(text: string): Clause[] {
  const tokens = tokenize(text);
  const clauses: string[][] = [];
  let start = 0;
  for (const [at, token] of [...tokens, "."].entries()) {
    if (!BREAKS.has(token)) continue;
    // "Not yet seen" goes on, and "not only A" denies nothing.
    if (token === "yet" && (tokens[at - 1] === "not" || !isWord(tokens[at + 1] ?? "."))) continue;
    const end = token === "only" && tokens[at - 1] === "not" ? at - 1 : at;
    if (token === "only" && end === at && tokens[at - 1] !== ",") continue;
    if (token !== "?") for (const words of splitAtJoins(tokens.slice(start, end))) clauses.push(words);
    start = at + 1;
  }
  return clauses.filter((words) => words.length > 0).map(toClause);
}
