// The one rule for operation ids, which loaders, splits and the audit share.
import { distinct, invalidArgument, some } from "@surgkit/base/internal";
import { simplify } from "./names.js";

export const pad = (number: number | string, width: number): string => String(Number(number)).padStart(width, "0");

/** An id without its site or source, as `case3` is of `hospital/case3`. */
export const withoutSite = (operation: string): string => operation.slice(operation.indexOf("/") + 1);

/** Cholec80, CholecT45 and CholecT50 give one operation one number. Those above 80 are from Cholec120. */
export const cholecOperation = (number: number): string => `cholec/${pad(number, 2)}`;

/** Endoscapes' numbers for the operations that it shares with those, from CAMMA's published list of overlaps. */
const CHOLEC_NUMBERS = new Map([
  [1, 67],
  [2, 68],
  [3, 70],
  [4, 71],
  [7, 72],
  [10, 96],
  [33, 110],
  [121, 66],
  [127, 103],
]);

export function endoscapesOperation(number: number): string {
  const shared = CHOLEC_NUMBERS.get(number);
  return shared === undefined ? `endoscapes/${number}` : cholecOperation(shared);
}

/** `VID70`, `video70.mp4`, `Hei-Chole7` and `007` are known by their numbers. */
function ownName(name: string): string {
  const simple = simplify(withoutSite(name).replace(/\.(mp4|avi|mpg|json|txt)$/i, ""));
  return /^(?:vid|video|v|heichole)?0*(\d+)$/.exec(simple)?.[1] ?? simple;
}

/** The operation that a person means by `name`: its id, such as `cholec/70`, or its source's name for it, such as `VID70`. */
export function findOperation(name: string, operations: Iterable<string>): string {
  const known = distinct(operations);
  if (known.includes(name)) return name;
  const own = ownName(name);
  // Only the Cholec datasets write `VID70` or `video70`, and a bare 70 may be another source's too.
  const cholec = /^(cholec\w*\/|vid)/i.test(name) && known.includes(cholecOperation(Number(own)));
  const source = cholec ? "cholec/" : name.slice(0, name.indexOf("/") + 1).toLowerCase();
  const mayBeEndoscapes = source === "endoscapes/" || (!source && known.some((id) => id.startsWith("endoscapes/")));
  const renumbered = mayBeEndoscapes ? endoscapesOperation(Number(own)) : undefined;
  const matches = known.filter((id) => id === renumbered || (id.startsWith(source) && ownName(id) === own));
  if (matches.length === 1) return matches[0]!;
  const quoted = JSON.stringify(name);
  if (matches.length > 1) throw invalidArgument(`${quoted} could be ${matches.join(" or ")}. Give one of those.`);
  throw invalidArgument(`No operation is named ${quoted}. There are ${some(known, 10)}.`);
}
