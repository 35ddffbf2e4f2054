import { groupBy } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import { multiLabelByName } from "../spans/tasks.js";
import { quoted } from "../tables/cells.js";
import { pathOfAddress, type AnnotationTool, type Mark } from "./annotation.js";
import { readXml, type Element } from "./xml.js";

/** Attributes whose names say nothing of what they hold. */
const PLAIN_ATTRIBUTE = /^(label|class|type|name|value|token|text|category|annotation)$/i;

function taskOf(track: string, attribute: string): string {
  if (multiLabelByName(attribute) !== undefined) return attribute;
  return PLAIN_ATTRIBUTE.test(attribute) ? track : `${track}.${attribute}`;
}

/** A track's elements with their times. `referred` finds those of an element of the track that it depends on. */
function timedElements(track: Element, referred: (element: Element, attribute: string) => Span): [Element, Span][] {
  const type = track.optional("type") ?? "primary";
  const each = (spanOf: (element: Element) => Span): [Element, Span][] => track.all("el").map((el) => [el, spanOf(el)]);
  switch (type) {
    case "primary":
      return each((el) => ({ from: el.number("start"), to: el.number("end") }));
    case "primarypoint":
      return each((el) => ({ from: el.number("time"), to: el.number("time") }));
    case "singleton":
      return each((el) => referred(el, "ref"));
    case "span":
      return each((el) => ({ from: referred(el, "start").from, to: referred(el, "end").to }));
    case "subdivision":
      return track.all("el-group").flatMap((group) => {
        const [whole, parts] = [referred(group, "ref"), group.all("el")];
        const starts = parts.map((el, i) => (i === 0 ? whole.from : el.number("start")));
        return parts.map((el, i): [Element, Span] => [el, { from: starts[i]!, to: starts[i + 1] ?? whole.to }]);
      });
    default:
      throw track.error(`has the type ${quoted(type)}, which is not read`);
  }
}

/** The tracks that need no other first, and then each after the one that it refers to. */
function inOrderOfNeed(tracks: readonly Element[]): Element[] {
  const dependants = groupBy(tracks, (track) => track.optional("ref"));
  const ordered = dependants.get(undefined) ?? [];
  for (const track of ordered) {
    for (const dependant of dependants.get(track.required("name")) ?? []) ordered.push(dependant);
    dependants.delete(track.required("name"));
  }
  const placed = new Set(ordered);
  const stray = tracks.find((track) => !placed.has(track));
  if (stray) throw stray.error(`refers to the track ${quoted(stray.required("ref"))}, which has no times`);
  return ordered;
}

/**
 * Reads Anvil's files, in which each attribute of a track is a task. An element with no attribute is an event that is
 * named after its track, unless its track's other elements have attributes.
 */
export const anvil: AnnotationTool = {
  name: "anvil",
  files: { ending: /\.anvil$/i, kind: ".anvil file" },
  async read(file, context) {
    const root = await readXml(file, "annotation", "an Anvil file");
    const times = new Map<string, Map<string | undefined, Span>>();
    const marks: Mark[] = [];
    for (const track of inOrderOfNeed(root.all("body", "track"))) {
      const name = track.required("name");
      const timed = timedElements(track, (element, attribute) => {
        const span = times.get(track.required("ref"))!.get(element.required(attribute));
        if (!span) throw element.error(`refers to an element that ${quoted(track.required("ref"))} does not have`);
        return span;
      });
      times.set(name, new Map(timed.map(([el, span]) => [el.optional("index"), span])));
      const filled = timed.map(([el]) => el.all("attribute").filter(({ text }) => text));
      const isBare = filled.every(({ length }) => length === 0);
      for (const [i, [{ origin }, span]] of timed.entries()) {
        if (isBare) marks.push({ task: "event", labels: [name], ...span, origin });
        else if (filled[i]!.length === 0)
          context.warn(`Elements of ${quoted(name)} in ${file} that have no value are left out.`);
        for (const attribute of filled[i]!)
          marks.push({ task: taskOf(name, attribute.required("name")), labels: [attribute.text], ...span, origin });
      }
    }
    const videos = root.all("head", "video");
    const video = (videos.find((own) => own.optional("master") === "true") ?? videos[0])?.optional("src");
    const coder = root.all("head", "info").find((info) => info.optional("key") === "coder");
    return [{ file, media: video ? [pathOfAddress(video)] : [], annotator: coder?.text || undefined, marks }];
  },
};
