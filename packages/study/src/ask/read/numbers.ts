// Numbers, places in an order, and lengths of time, as people write them.
import { tryParseTime } from "@surgkit/video/internal";

const CARDINALS =
  `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
  eighteen nineteen`.split(/\s+/);
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split(" ");
const UNITS = new Map(
  Object.entries({
    "s sec secs second seconds": 1,
    "m min mins minute minutes": 60,
    "h hr hrs hour hours": 3600,
  }).flatMap(([words, seconds]) => words.split(" ").map((word) => [word, seconds] as const)),
);
const FIXED = new Map<string, Omit<Numeral, "length">>([
  ["half an hour", { tag: "amount", value: 1800 }],
  ["half hour", { tag: "amount", value: 1800 }],
  ["half a minute", { tag: "amount", value: 30 }],
  ["an hour", { tag: "amount", value: 3600 }],
  ["a minute", { tag: "amount", value: 60 }],
  ["once", { tag: "repeats", value: 1 }],
  ["twice", { tag: "repeats", value: 2 }],
]);

export const NUMBER_WORDS = [...CARDINALS, ...TENS, ...ORDINALS, ...UNITS.keys(), "once", "twice"];

export interface Numeral {
  /** A `clock` is a time, an `amount` a time or a length, and a `unit` has no number, as in "the first minute". */
  tag: "clock" | "amount" | "unit" | "number" | "repeats" | "ordinal";
  value: number;
  /** How many words it takes. */
  length: number;
}

function numberAt([word = "", next = ""]: readonly string[]): { value: number; length: number } | undefined {
  if (/^\d*\.?\d+$/.test(word)) return { value: Number(word), length: 1 };
  const [tens, ones] = [TENS.indexOf(word), CARDINALS.slice(0, 10).indexOf(next)];
  if (tens >= 0) return { value: 20 + 10 * tens + Math.max(0, ones), length: ones > 0 ? 2 : 1 };
  return CARDINALS.indexOf(word) > 0 ? { value: CARDINALS.indexOf(word), length: 1 } : undefined;
}

/** As in `6 min 40 s`, `1h05` or `two and a half minutes`. */
function amountAt(words: readonly string[], below = Infinity): Numeral | undefined {
  const number = numberAt(words);
  if (!number) return undefined;
  const half = words.slice(number.length, number.length + 3).join(" ") === "and a half" ? 3 : 0;
  const unit = UNITS.get(words[number.length + half] ?? "");
  if (unit === undefined || unit >= below) return undefined;
  const [length, value] = [number.length + half + 1, (number.value + half / 6) * unit];
  const and = words[length] === "and" ? 1 : 0;
  const bare = unit > 1 && /^[0-5]\d$/.test(words[length] ?? "") && !UNITS.has(words[length + 1] ?? "");
  const rest = bare
    ? { value: (Number(words[length]) * unit) / 60, length: 1 }
    : amountAt(words.slice(length + and), unit);
  return { tag: "amount", value: value + (rest?.value ?? 0), length: length + (rest ? rest.length + and : 0) };
}

/** The numeral that the words begin with. */
export function numeralAt(words: readonly string[]): Numeral | undefined {
  const [word = "", next = ""] = words;
  for (const length of [3, 2, 1]) {
    const fixed = FIXED.get(words.slice(0, length).join(" "));
    if (fixed) return { ...fixed, length: Math.min(length, words.length) };
  }
  const clock = word.includes(":") ? tryParseTime(word) : undefined;
  if (clock !== undefined)
    return { tag: "clock", value: clock, length: word.split(":").length === 2 && UNITS.get(next) === 60 ? 2 : 1 };
  const amount = amountAt(words);
  if (amount) return amount;
  const number = numberAt(words);
  if (number) {
    const isRepeats = /^(times?|x)$/.test(words[number.length] ?? "");
    return { tag: isRepeats ? "repeats" : "number", value: number.value, length: number.length + Number(isRepeats) };
  }
  const [unit, following] = [UNITS.get(word), numberAt(words.slice(1))];
  if (unit && following && !amountAt(words.slice(1)))
    return { tag: "clock", value: unit * following.value, length: 1 + following.length };
  const place = /^\d+(st|nd|rd|th)$/.test(word) ? parseInt(word) : ORDINALS.indexOf(word) + 1;
  if (place > 0) return { tag: "ordinal", value: place, length: 1 };
  return unit && word.length > 1 ? { tag: "unit", value: unit, length: 1 } : undefined;
}
