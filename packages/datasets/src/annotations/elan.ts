import { existsSync } from "node:fs";
import { countEach, groupBy } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import type { LoaderContext } from "../loaders/loader.js";
import { quoted } from "../tables/cells.js";
import { pathOfAddress, type Annotation, type AnnotationTool } from "./annotation.js";
import { isElanExport, readElanExport } from "./elan-export.js";
import { marksOfTier, type Entry } from "./elan-tier.js";
import { readXml, type Element } from "./xml.js";

const REFERRING = ["ANNOTATION", "REF_ANNOTATION"];
const ALIGNED = ["ANNOTATION", "ALIGNABLE_ANNOTATION"];

const valueOf = (annotation: Element): string | undefined => annotation.all("ANNOTATION_VALUE")[0]?.text;

/** In milliseconds, by id. An annotation that only divides its parent into parts, or is not aligned, has none. */
function spansOf(root: Element): Map<string, Span> {
  const slots = new Map(root.all("TIME_ORDER", "TIME_SLOT").map((slot) => [slot.required("TIME_SLOT_ID"), slot]));
  const spans = new Map<string, Span>();
  for (const annotation of root.all("TIER", ...ALIGNED)) {
    const [from, to] = ["TIME_SLOT_REF1", "TIME_SLOT_REF2"].map((attribute) => {
      const slot = slots.get(annotation.required(attribute));
      if (!slot) throw annotation.error("refers to a time slot that the file does not have");
      return slot.optional("TIME_VALUE") === undefined ? undefined : slot.number("TIME_VALUE");
    });
    if (from !== undefined && to !== undefined) spans.set(annotation.required("ANNOTATION_ID"), { from, to });
  }
  const parentOf = (annotation: Element): string => annotation.required("ANNOTATION_REF");
  const onlyChildren = root.all("TIER").flatMap((tier) => {
    const own = tier.all(...REFERRING);
    const counts = countEach(own.map(parentOf));
    return own.filter((annotation) => counts.get(parentOf(annotation)) === 1);
  });
  const children = groupBy(onlyChildren, parentOf);
  // A map's iterator also visits what is added to it, and so reaches the children's children.
  for (const [id, span] of spans)
    for (const child of children.get(id) ?? []) spans.set(child.required("ANNOTATION_ID"), span);
  return spans;
}

async function readEaf(file: string, context: LoaderContext): Promise<Annotation[]> {
  const root = await readXml(file, "ANNOTATION_DOCUMENT", "an ELAN file");
  const [header] = root.all("HEADER");
  if (header && (header.optional("TIME_UNITS") ?? "milliseconds") !== "milliseconds")
    throw header.error("counts time in frames, as only very early versions of ELAN did");
  const linked = root.all("HEADER", "MEDIA_DESCRIPTOR");
  const video = linked.find((own) => !own.optional("MIME_TYPE")?.startsWith("audio"));
  const media = ["RELATIVE_MEDIA_URL", "MEDIA_URL"].flatMap((name) => video?.optional(name) ?? []).map(pathOfAddress);
  // The point of the video at which the annotations' clock starts.
  const start = video?.optional("TIME_ORIGIN") ? video.number("TIME_ORIGIN") : 0;
  const spans = spansOf(root);
  return root.all("TIER").map((tier) => {
    const [name, annotator] = [tier.required("TIER_ID"), tier.optional("ANNOTATOR")];
    const entries = [...tier.all(...ALIGNED), ...tier.all(...REFERRING).filter(valueOf)].flatMap(
      (annotation): Entry[] => {
        const span = spans.get(annotation.required("ANNOTATION_ID"));
        if (!span)
          context.warn(`Annotations of ${quoted(name)} in ${file} that have no times of their own are left out.`);
        const [value, { origin }] = [valueOf(annotation), annotation];
        return span ? [{ from: (start + span.from) / 1000, to: (start + span.to) / 1000, value, origin }] : [];
      },
    );
    const marks = marksOfTier({ name, annotator, type: tier.optional("LINGUISTIC_TYPE_REF") }, entries, context);
    // The document's author may be whoever made the template, and so cannot tell two annotators apart.
    return { file, media, annotator, marks };
  });
}

/** Reads ELAN's `.eaf` files and its tab-delimited export, in which each tier is a task. */
export const elan: AnnotationTool = {
  name: "elan",
  files: {
    ending: /\.(eaf|txt|tsv|csv)$/i,
    kind: ".eaf file or export of ELAN",
    // An export beside its source would be a second annotator.
    recognises: async (file) =>
      /\.eaf$/i.test(file) || (!existsSync(file.replace(/\.\w+$/, ".eaf")) && (await isElanExport(file))),
  },
  read: (file, context) => (/\.(eaf|xml)$/i.test(file) ? readEaf(file, context) : readElanExport(file, context)),
};
