/** A class's name as plain words, so that `CalotTriangleDissection` and `carlot-triangle-dissection` are one. */
export const plainName = (name: string): string =>
  name
    .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ")
    .replace(/[\s_-]+/g, " ")
    .trim()
    .replace(/\b\p{Lu}(?=\p{Ll})/gu, (initial) => initial.toLowerCase())
    .replace(/^carlot\b/, "calot");

/** Safe in a file's name. */
export const slugOf = (name: string): string => name.toLowerCase().replace(/[^a-z0-9]+/g, "-");

/** What surgeons say, first, and what else they may. */
const TERMS = new Map([
  ["bipolar", ["bipolar forceps"]],
  ["clipper", ["clip applier", "clip applicator"]],
  ["irrigator", ["irrigator", "suction"]],
  ["abdominal wall cavity", ["abdominal wall", "abdominal cavity"]],
  ["gut", ["bowel"]],
  ["adhesion", ["adhesions"]],
  ["calot triangle", ["hepatocystic triangle"]],
  ["calot triangle dissection", ["Calot's triangle dissection", "dissection of Calot's triangle"]],
  ["clipping cutting", ["clipping and cutting"]],
  ["cleaning coagulation", ["cleaning and coagulation"]],
  ["grasp", ["holding", "grasping", "grasps", "holds"]],
  ["retract", ["retracting", "retracts", "retraction"]],
  ["dissect", ["dissecting", "dissects", "dissection"]],
  ["coagulate", ["coagulating", "coagulates", "coagulation"]],
  ["clip", ["clipping", "clips"]],
  ["cut", ["cutting", "cuts", "dividing"]],
  ["aspirate", ["aspirating", "aspirates", "aspiration"]],
  ["irrigate", ["rinsing", "irrigating", "irrigates", "irrigation"]],
  ["pack", ["packing", "packs"]],
]);

export const term = (name: string): string => TERMS.get(name)?.[0] ?? name;

export const synonymsOf = (name: string): string[] => (TERMS.get(name) ?? []).filter((word) => word !== name);

export const the = (name: string): string => `the ${term(name)}`;

/** The form of a verb that agrees with an instrument. */
export const agree = (name: string, singular: string, plural: string): string =>
  term(name).endsWith("s") ? plural : singular;

export const is = (name: string): string => agree(name, "is", "are");

export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const sentence = (text: string): string => capital(text.trim()).replace(/(?<![.!?]["')]?)$/, ".");

export function list(items: readonly string[], word = "and"): string {
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} ${word} ${items.at(-1)!}`;
}

export function spokenTime(seconds: number): string {
  const [count, unit] = seconds < 90 ? [Math.round(seconds), "second"] : [Math.round(seconds / 60), "minute"];
  return `${count} ${unit}${count === 1 ? "" : "s"}`;
}
