// What a clip's name says about its operation, where no subfolder or table does.
import { idKey } from "@surgkit/base/internal";

const PIECE = "clip|part|seg|segment|chunk|frame|img|start";
/** An ending that says it counts pieces: `_clip003`, `-frame12`, `(2)`. */
const PIECE_ENDING = new RegExp(String.raw`(?<=.)[ _-]+(?:${PIECE})[ _-]?\d.*$| ?\(\d+\)$`, "i");
/** That, or a counter after a name that has a number. */
const ENDING = new RegExp(String.raw`${PIECE_ENDING.source}|(?<=\d[a-z]*)(?:[ _-]+\d+)$`, "i");
const DATE = /(?:19|20)\d\d[ ._-]?[01]\d[ ._-]?[0-3]\d|\d\d[._-]\d\d[._-](?:19|20)\d\d/;
const CAMERA = /-(?:cam|camera|view|take|ch|channel|capture)-\d+/g;
const COUNTER = new RegExp(String.raw`^(?:(?:${PIECE}|image)(?:-|$))?[\d-]*$`);

/** `stem` is a file's name without its extension. */
export const operationNamed = (stem: string): string => stem.replace(ENDING, "");

/**
 * What the names of one operation's clips are sure to share: `case-1` for `case1_a`, `case1_120_135` and, in the class
 * `access`, `access_case1`. It is empty for a name that only counts, such as `clip001`, which could be of any operation.
 */
export function operationPrefix(stem: string, label: string, isImage: boolean): string {
  const operation = operationNamed(stem);
  const date = DATE.exec(operation);
  const own = idKey(date ? operation.slice(0, date.index + date[0].length) : operation);
  const key = `-${own}-`
    .replace(`-${idKey(label)}-`, "-")
    .replace(CAMERA, "")
    .slice(1, -1);
  if (date) return key;
  const isMarked = PIECE_ENDING.test(stem);
  // A video that is called 1043, or 1043_clip01, is named after its operation.
  const isNumbered = /^\d/.test(own) && (!isImage || operation !== stem);
  if (COUNTER.test(key) && !isNumbered && !(isMarked && /^\d/.test(key))) return "";
  const numbered = key.replace(/(?<=\d)(?:-\D+)$/, "");
  return isMarked ? numbered : numbered.replace(/(?<=\d)(?:-\d+)+$/, "");
}
