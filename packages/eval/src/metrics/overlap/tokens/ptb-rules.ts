// What Stanford's tokenizer (CoreNLP 3.4.1) takes for a token. The longest match wins, and then the earliest rule.
import {
  anyOf,
  FILE_EXTENSION,
  LEADING_ABBREVIATION,
  NUMBERING_ABBREVIATION,
  SENTENCE_OPENER,
  TRAILING_ABBREVIATION,
} from "./ptb-words.js";

export interface Rule {
  /** Tells whether a token of this kind can start with a character. */
  first: RegExp;
  /** The token is group 1. What follows it counts towards the length of the match, and is then read again. */
  pattern: RegExp;
  spell: (token: string) => string;
}

const { raw } = String;

function rule(first: string, token: string, options: { before?: string; spell?: Rule["spell"] } = {}): Rule {
  const { before = "", spell = (same: string) => same } = options;
  return { first: new RegExp(first, "u"), pattern: new RegExp(`(${token})(?:${before})`, "uy"), spell };
}

export const SPACE = raw`[ \t\n\xa0\u2000-\u200a\u3000]`;
const DIGIT = raw`\p{Nd}`;
const ALNUM = raw`[\p{L}\p{Nd}]`;
/** With the accents and vowel signs that are written apart from their letter. */
const LETTER = raw`(?:[\p{L}\xad\u02c2-\u036f\u0483-\u0487\u0591-\u05bd\u064b-\u065e\u0900-\u0903\u093c-\u094e\u0e31-\u0e3a\u0e47-\u0e4e]|&[aeiouAEIOU](?:acute|grave|uml);)`;
const WORD_PART = `${LETTER}(?:${LETTER}|${DIGIT})*`;
const WORD = `${WORD_PART}(?:[.!?]${WORD_PART})*`;
const APOSTROPHE = raw`(?:['\x92’]|&apos;)`;
const LOOSE_APOSTROPHE = raw`(?:['\x92’\x60\x91‘‛]|&apos;)`;
const APOSTROPHES = raw`['\x92’&]`;
const AUXILIARY = APOSTROPHE + anyOf("m s d re ve ll");
const NOT = `[nN]${LOOSE_APOSTROPHE}[tT]`;
const INITIALS = raw`(?:${anyOf("canada sino korean eu japan non")}-[Uu]\.[Ss]|[Uu]\.[Ss]\.-[Uu]\.[Kk]|[A-Za-z](?:\.[A-Za-z])+)`;
const ELIDED = `(?:[dDoOlL]${LOOSE_APOSTROPHE}${ALNUM})?${ALNUM}+`;
const COMPOUND = raw`${ELIDED}(?:[-_\u058a\u2010\u2011]${ELIDED})*`;
const DOTTED_COMPOUND = raw`[A-Za-z0-9][A-Za-z0-9.,\xad]*(?:-(?:${INITIALS}\.|[A-Za-z0-9\xad]+))+`;
const JOINED_CAPITALS = "[A-Z]+(?:(?:&amp;|[+&])[A-Z]+)+";
const SLASHED_PART = "[A-Za-z0-9]+(?:-[A-Za-z]+){0,2}";
const TAG_NAME = raw`[A-Za-z][\w:.-]*`;
const ATTRIBUTE = `${TAG_NAME}(?: *= *(?:'[^']{0,300}'|"[^"]{0,300}"))?`;
const TAG = raw`<(?:[!?][A-Za-z-][^>]{0,300}|${TAG_NAME}(?: +${ATTRIBUTE}){0,100} *(?:/ *)?|/${TAG_NAME} *)>`;
const URL_END = raw`[^ \t\n"<>|.!?(){},-]`;
const URL_PATH = raw`[^ \t\n"<>|()]+${URL_END}`;
const EMAIL_PART = raw`[^ \t\n"<>|(){}.\xa0]+`;
const EYE = "[-^x=~<>']";

const SPELLINGS: Record<string, string> = {
  ...{ "(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-" },
  ...{ "¢": "cents", "£": "#", "¤": "$", "\x80": "$", "₠": "$", "€": "$" },
  ...{ "¼": "1/4", "½": "1/2", "¾": "3/4", "⅓": "1/3", "⅔": "2/3" },
};
const respell = (token: string): string => SPELLINGS[token] ?? token;
const joined = (token: string): string => token.replaceAll(" ", "\xa0");
const parenthesised = (token: string): string => joined(token).replace(/[()]/g, respell);
const unhyphenated = (token: string): string => token.replaceAll("\xad", "") || "-";
const ampersands = (token: string): string => token.replace(/&amp;/gi, "&");
const straightQuotes = (token: string): string =>
  token
    .replace(/[\x92’›]|&apos;/g, "'")
    .replace(/[\x91‘‛‹]/g, "`")
    .replace(/[\x93“«]/g, "``")
    .replace(/[\x94”»]/g, "''");

const LATIN = "[A-Za-z]";
const LATIN_OR_DIGIT = "[A-Za-z0-9]";
const WORD_START = `${LETTER}|&`;
const QUOTES = raw`[\x60‘’‚‛“”\x91-\x94„‟‹›«»]`;
const SYMBOL = raw`[!-/:-@[-\x60{-~\x80¡-¬®-¿×÷;·،؛؟।॥฿‖‗†-‣‰-‸※‾-⁂⁄⁰⁴-⁾₀-₎₠₤€℀-⅏⅓-⅞←-⯿、。〒・！-／：-＠［-｀｛-･￠￡￥￦]`;

export const RULES: readonly Rule[] = [
  // Words
  rule("[cCfF]", raw`[cC]\+\+|[cCfF]#`),
  ...["can not", "gon na", "got ta", "wan na", "lem me", "gim me"].map((pair) => {
    const [first = "", second = ""] = pair.split(" ");
    return rule(anyOf(first[0]!), anyOf(first), { before: anyOf(second) });
  }),
  rule("'", "'[tT]", { before: anyOf("is was") }),
  rule("<", TAG, { spell: joined }),
  rule(WORD_START, WORD, { before: AUXILIARY, spell: unhyphenated }),
  rule(LATIN, raw`[A-Za-z\xad]*[A-MO-Za-mo-z]\xad*`, { before: NOT, spell: unhyphenated }),
  rule(WORD_START, WORD, { spell: unhyphenated }),
  rule(APOSTROPHES, `${APOSTROPHE}(?:[nN]${APOSTROPHE}?|${anyOf("em til till cause")}|[2-9]0[sS])`),
  rule(LATIN, `${anyOf("l d j dunkin somethin ol")}${APOSTROPHE}`),
  rule("[A-Zn]", raw`[A-HJ-XZn]${LOOSE_APOSTROPHE}\p{L}{2,}`),
  rule(raw`\p{L}`, raw`\p{L}+[aeiouyAEIOUY]${LOOSE_APOSTROPHE}[aeiouA-Z]\p{L}*`),
  rule(LATIN, `${anyOf("cont'd. nor'easter c'mon e'er s'mores ev'ry li'l nat'l")}|[oO]${LOOSE_APOSTROPHE}[oO]`),
  rule("[yY]", `[yY]${APOSTROPHE}`, { before: raw`\p{L}` }),

  // Addresses
  rule("[hH]", raw`${anyOf("http https")}://[^ \t\n"<>|(){}]+${URL_END}`),
  rule("[wW]", raw`[wW]{3}\.(?:[^ \t\n"<>|.!?(){},]+\.)+[a-zA-Z]{2,4}(?:/${URL_PATH})?`),
  rule(raw`[^ \t,-_]`, raw`(?:[^ \t\n"\x60'|!(){},-_$]+\.)+${anyOf("com net org edu")}(?:/${URL_PATH})?`),
  rule("[A-Za-z0-9<&]", raw`(?:&lt;|<)?[a-zA-Z0-9][^ \t\n"<>|(){}\xa0]*@(?:${EMAIL_PART}\.)*${EMAIL_PART}>?`),
  rule("[@#]", raw`@[A-Za-z_]\w*|#${LETTER}+`),

  // Clitics
  rule(APOSTROPHES, AUXILIARY, { before: "[^A-Za-z]", spell: straightQuotes }),
  rule("[nN]", NOT, { before: "[^A-Za-z]", spell: straightQuotes }),

  // Numbers
  rule(DIGIT, `${DIGIT}{1,2}[-/]${DIGIT}{1,2}[-/]${DIGIT}{2,4}`),
  rule(raw`[-+.:,\p{Nd}]`, raw`[-+]?(?:${DIGIT}*(?:[.:,\xad\u066b\u066c]${DIGIT}+)+|${DIGIT}+)`, {
    spell: unhyphenated,
  }),
  rule("[⁰-₋¹²³]", "[⁺⁻₊₋]?(?:[⁰¹²³⁴-⁹]+|[₀-₉]+)"),
  rule(DIGIT, raw`(?:${DIGIT}{1,4}[- \xa0])?${DIGIT}{1,4}(?:\\?/|⁄)${DIGIT}{1,4}`, { spell: joined }),
  rule("[-A-Za-z]", anyOf("-rrb- -lrb- -rcb- -lcb- -rsb- -lsb- c.d.s pro- anti- s&p-500 s&ls")),
  rule("[cC]", `${anyOf("cap")}${APOSTROPHE}[nN]|[cC]${APOSTROPHE}${anyOf("est")}`),
  rule(APOSTROPHES, raw`${APOSTROPHE}\d\d`, { before: SPACE }),
  rule(LATIN_OR_DIGIT, raw`${SLASHED_PART}(?:\\?/${SLASHED_PART}){1,2}`),
  rule("[A-Z$]", raw`[A-Z]*\$`),

  // Full stops
  rule(LATIN, LATIN, { before: raw`\.${SPACE}+(?:${SENTENCE_OPENER}|${TAG})${SPACE}` }),
  rule(LATIN, raw`${TRAILING_ABBREVIATION}\.`, { before: "[^]{0,2}" }),
  rule(LATIN, raw`(?:${INITIALS}|${LEADING_ABBREVIATION}|${LATIN})\.`),
  rule(LATIN, INITIALS, { before: SPACE }),
  rule(LATIN, raw`${NUMBERING_ABBREVIATION}\.`, { before: `${SPACE}?${DIGIT}` }),
  rule(`${WORD_START}|${DIGIT}`, raw`(?:${LETTER}|${DIGIT})+(?:\.(?:${LETTER}|${DIGIT})+)*\.${FILE_EXTENSION}`, {
    before: `${SPACE}|[.?!,]`,
  }),
  rule(`${WORD_START}|${DIGIT}`, raw`(?:${WORD}|${COMPOUND}|${DOTTED_COMPOUND}|${JOINED_CAPITALS})\.`, {
    before: "[,;:、]",
    spell: unhyphenated,
  }),

  // Telephone numbers
  rule(raw`[\d(+]`, raw`(?:\(\d{2,3}\)[ \xa0]?|\+{0,2}(?:\d{2,4}[- \xa0])?\d{2,4}[- \xa0])\d{3,4}[- \xa0]?\d{3,5}`, {
    spell: parenthesised,
  }),
  rule(raw`[\d+]`, raw`(?:\+{0,2}\d{2,4}\.)?\d{2,4}\.\d{3,4}\.\d{3,5}`),

  // Compounds
  rule(LATIN_OR_DIGIT, DOTTED_COMPOUND, { spell: unhyphenated }),
  rule(ALNUM, COMPOUND),
  rule("[A-Z]", JOINED_CAPITALS, { spell: ampersands }),

  // Punctuation
  rule('["&]', '"|&quot;', { spell: () => "''" }),
  rule("&", "&(?:amp|lt|gt);", { spell: (token) => ({ a: "&", l: "<", g: ">" })[token[1] as "a" | "l" | "g"] }),
  rule(`${SPACE}|&`, `${SPACE}+|&nbsp;`, { spell: () => "" }),
  rule("&", raw`&(?:HT|TL|UR|LR|QC|QL|QR|odq|cdq|#\d+);`),
  rule(raw`[&\x96\x97–—―]`, raw`&(?:MD|mdash|ndash);|[\x96\x97–—―]`, { spell: () => "--" }),
  rule("[<>:;=]", raw`[<>]?[:;=][-o*']?[()DPdpO\\{@|[\]]`, { before: "[^A-Za-z0-9]", spell: parenthesised }),
  rule(`${EYE}|[(]`, raw`${EYE}_${EYE}|\(${EYE}[_.]?${EYE}\)|\([\^x=~<>']-[\^x=~<>'\x60]\)`, { spell: parenthesised }),
  rule("-", "-+", { spell: (token) => (token.length < 5 ? "-" : token) }),
  rule("[.…]", raw`\.{3,5}|(?:\.[ \xa0]){2,4}\.|…`, { spell: () => "..." }),
  rule(raw`[@#_*\\?!<>]`, raw`@+|#+|_+|\*+|(?:\\\*){1,3}|[?!]+|<<|>>`),
  rule("'", "'", { before: raw`[A-Za-z][^ \t\n\xa0]` }),
  rule(APOSTROPHES, AUXILIARY, { spell: straightQuotes }),
  rule("[nN]", NOT, { spell: straightQuotes }),
  rule(`${QUOTES}|['&]`, `''|${QUOTES}{1,2}|${APOSTROPHE}`, { spell: straightQuotes }),
  rule(SYMBOL, SYMBOL, { spell: respell }),
];
