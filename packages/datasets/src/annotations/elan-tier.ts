import { idParts, type Origin } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import { splitList } from "../hospital/values.js";
import type { LoaderContext } from "../loaders/loader.js";
import { multiLabelByName } from "../spans/tasks.js";
import { quoted } from "../tables/cells.js";
import type { Mark } from "./annotation.js";

export interface Tier {
  name: string;
  annotator?: string;
  /** Its linguistic type. */
  type?: string;
}

export interface Entry extends Span {
  value: string | undefined;
  origin: Origin;
}

/** Annotations of one tier cannot overlap, so people keep a tier for each annotator, and for each instrument in view. */
function taskOf({ name, annotator = "", type = "" }: Tier): string | undefined {
  if (multiLabelByName(type) !== undefined) return type;
  const own = new Set(idParts(annotator));
  const words = idParts(name).filter((word) => !own.has(word));
  const [first = "", ...rest] = words;
  if (multiLabelByName(first) && rest.every((word) => /^(\d+|left|right)$/.test(word))) return first;
  if (words.length > 0 && words.length < idParts(name).length) return words.join(" ");
  return undefined;
}

/** A tier whose annotations are all blank marks where its own name holds. */
export function marksOfTier(tier: Tier, entries: readonly Entry[], context: LoaderContext): Mark[] {
  const [task, { name, type = "" }] = [taskOf(tier), tier];
  if (entries.every(({ value }) => !value) && multiLabelByName(name) === undefined && name !== "default") {
    const [own, label] = multiLabelByName(type) === undefined ? ["event", task ?? name] : [type, name];
    return entries.map(({ from, to, origin }) => ({ task: own, labels: [label], from, to, origin }));
  }
  return entries.flatMap(({ value, from, to, origin }) => {
    const labels = splitList(value ?? "", ["|", ";"]);
    if (labels.length > 0) return { task: task ?? (name === "default" ? "label" : name), labels, from, to, origin };
    context.warn(`Annotations of ${quoted(name)} in ${origin.file} that are blank are left out.`);
    return [];
  });
}
