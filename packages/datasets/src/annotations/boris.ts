import { badData, checked, readJson } from "@surgkit/base/internal";
import { z } from "zod";
import type { LoaderContext } from "../loaders/loader.js";
import { quoted } from "../tables/cells.js";
import type { AnnotationTool } from "./annotation.js";
import { isBorisExport, readBorisExport } from "./boris-export.js";
import { annotationsOf, ANNOTATOR, type BorisEvent, type Observation } from "./boris-observation.js";

const seconds = z.union([
  z.number(),
  z
    .string()
    .regex(/^-?\d+(\.\d+)?$/)
    .transform(Number),
]);

const projectSchema = z.object({
  behaviors_conf: z.record(
    z.string(),
    z.object({
      code: z.string(),
      type: z.string().regex(/state|point/i, "must be a state or a point"),
      category: z.string().nullish(),
    }),
  ),
  observations: z.record(z.string(), z.looseObject({ type: z.string() })),
});

const observationSchema = z.object({
  /** By player. A live observation has an empty list. */
  file: z.union([z.record(z.string(), z.array(z.string())), z.tuple([]).transform(() => undefined)]).optional(),
  "time offset": seconds.default(0),
  independent_variables: z.record(z.string(), z.unknown()).default({}),
  media_info: z.object({ length: z.record(z.string(), seconds).optional() }).optional(),
  /** The time, the subject, the behaviour and its modifiers. */
  events: z.array(z.tuple([seconds, z.string(), z.string(), z.string()], z.unknown())),
});

async function readProject(file: string, context: LoaderContext): Promise<Observation[]> {
  const remedy = "Give a project as BORIS saved it.";
  const project = checked(projectSchema, await readJson(file), { file }, remedy);
  const ethogram = new Map(Object.values(project.behaviors_conf).map((behavior) => [behavior.code, behavior]));
  return Object.entries(project.observations).flatMap(([id, stored]) => {
    if (stored.type === "IMAGES") {
      context.warn(`The observation ${quoted(id)} is of still images, and is left out.`);
      return [];
    }
    const own = checked(observationSchema, stored, { file: `${file}, observation ${quoted(id)}` }, remedy);
    const events = own.events.map(([time, subject, behavior, modifiers]): BorisEvent => {
      const known = ethogram.get(behavior);
      if (!known) {
        const problem = `The observation ${quoted(id)} has ${quoted(behavior)}, which the ethogram lacks.`;
        throw badData({ file }, problem, "Add it to the ethogram in BORIS, as a state or a point.");
      }
      const kind = /state/i.test(known.type) ? "toggle" : "whole";
      return {
        time,
        kind,
        subject,
        behavior,
        category: known.category ?? "",
        modifiers: modifiers.split("|"),
        origin: { file },
      };
    });
    const lengths = new Map(Object.entries(own.media_info?.length ?? {}));
    const media = (own.file?.["1"] ?? []).map((path) => ({ path, duration: lengths.get(path) }));
    const [, who] = Object.entries(own.independent_variables).find(([name]) => ANNOTATOR.test(name)) ?? [];
    const annotator = (typeof who === "string" && who.trim()) || undefined;
    return { id, file, media, offset: own["time offset"], annotator, events };
  });
}

const isProject = (file: string): boolean => /\.(boris|json)$/i.test(file);

/**
 * Reads a BORIS project, or its aggregated or tabular events. A behaviour's category is its task. Without one, a state is
 * a `label` and a point is an `event`.
 */
export const boris: AnnotationTool = {
  name: "boris",
  files: {
    ending: /\.(boris|csv|tsv|txt|xlsx)$/i,
    kind: ".boris project or export of BORIS",
    recognises: async (file) => isProject(file) || isBorisExport(file),
  },
  async read(file, context) {
    const observations = isProject(file) ? await readProject(file, context) : await readBorisExport(file);
    return observations.flatMap((observation) => annotationsOf(observation, context));
  },
};
