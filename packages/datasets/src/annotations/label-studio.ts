import { basename, dirname } from "node:path";
import { badData, distinct, hasCode, readJson, some } from "@surgkit/base/internal";
import { parseLabelStudio } from "@surgkit/timeline/format/internal";
import { isManifest } from "../hospital/archive.js";
import { list } from "../loaders/layout.js";
import type { LoaderContext } from "../loaders/loader.js";
import { frameRate } from "../loaders/videos.js";
import type { Annotation, AnnotationTool, FindVideo } from "./annotation.js";
import { saidIn } from "./timelines.js";
import { readXml } from "./xml.js";

type Fields = Record<string, unknown>;

/** Label Studio's, where the labelling config sets none. */
const DEFAULT_FPS = "24";
const RATE = /^(fps|frame_?rate)$/i;

const isFields = (value: unknown): value is Fields => typeof value === "object" && value !== null;

/** Whether a JSON document is tasks, with `data`, or the flat rows of JSON-MIN. */
export function isLabelStudio(document: unknown): boolean {
  const [first] = [document].flat();
  return isFields(first) && (isFields(first.data) || "annotation_id" in first || "annotator" in first);
}

/** The `frameRate` of the labelling config that was saved beside an export: a number, or a field such as `$fps`. */
async function configuredRate(file: string): Promise<string | undefined> {
  const configs = new Map<string, string>();
  for (const { name, path, isFolder } of await list(dirname(file))) {
    if (isFolder || !/\.xml$/i.test(name)) continue;
    const root = await readXml(path, "View", "a labelling config").catch((error: unknown) => {
      // Another program's XML is no concern, unless its name says that it is meant.
      if (!hasCode(error, "BAD_DATA") || /config/i.test(name)) throw error;
    });
    for (const video of root ? root.anywhere("Video") : [])
      configs.set(video.optional("frameRate") ?? video.optional("framerate") ?? DEFAULT_FPS, name);
  }
  if (configs.size < 2) return [...configs.keys()][0];
  const problem = `The labelling configs beside it give several frame rates (${some(distinct(configs.values()))}).`;
  throw badData({ file }, problem, "Keep the one of this project.");
}

/** Puts the rate at which frames were counted into the data of each task that lacks it. */
async function addRates(document: unknown, file: string, context: LoaderContext, findVideo: FindVideo): Promise<void> {
  const lacking = [document]
    .flat()
    .filter(isFields)
    // A task that nobody has begun needs none.
    .filter((item) => JSON.stringify(item).includes('"ranges"'))
    .map((item) => (isFields(item.data) ? item.data : item))
    .filter((data) => !Object.keys(data).some((key) => RATE.test(key)));
  const configured = lacking.length > 0 ? await configuredRate(file) : undefined;
  if (configured) {
    for (const data of lacking) data.fps = configured.startsWith("$") ? data[configured.slice(1)] : configured;
    return;
  }
  const named = lacking.map((data) => ({ file, media: [], name: parseLabelStudio({ data }, file)![0]!.video }));
  for (const [i, path] of findVideo(named).entries()) {
    const fps = await frameRate(path, context);
    if (!fps) {
      const problem = `It counts the frames of ${basename(path)}, which is not here, and does not say how many make a second.`;
      const remedy =
        'Save the labelling config as config.xml beside it, or put its frameRate in each task\'s data as "fps".';
      throw badData({ file }, problem, remedy);
    }
    lacking[i]!.fps = fps;
    context.warn(
      `${file} does not say at what rate its frames were counted, so each video's own is used. Label Studio counts at the ` +
        "frameRate of the labelling config, or 24 if that sets none. If that differs, save the config as config.xml beside the export.",
    );
  }
}

/**
 * Reads the TimelineLabels of Label Studio's JSON exports. Only submitted annotations are labels, and one that is marked as
 * the ground truth overrules the others of its task.
 */
export const labelStudio: AnnotationTool = {
  name: "label-studio",
  files: {
    ending: /\.json$/i,
    kind: "JSON export of Label Studio",
    recognises: async (file) => !isManifest(file) && isLabelStudio(await readJson(file)),
  },
  async read(file, context, findVideo) {
    const document = await readJson(file);
    if (isLabelStudio(document)) await addRates(document, file, context, findVideo);
    const tasks = parseLabelStudio(document, file);
    if (!tasks) throw badData({ file }, "It holds no tasks of Label Studio.", "Export the project as JSON.");
    return tasks.flatMap(({ video, operation, annotations, predictions }): Annotation[] => {
      const settled = annotations.filter(({ groundTruth }) => groundTruth);
      if (settled.length > 0 && settled.length < annotations.length)
        context.warn("Where an annotation is marked as the ground truth, the others of its task are not read.");
      const chosen = settled.length > 0 ? settled : annotations;
      // Where Surgkit wrote the task, it also gave as much of the video's path as tells it from its namesakes.
      const { recording } = [...annotations.flatMap((own) => own.timelines), ...predictions][0] ?? {};
      const naming = recording?.endsWith(`/${video}`) ? { media: [recording] } : { media: [], name: video };
      const about = { file, ...naming, ...(operation.includes("/") && { id: operation }) };
      if (chosen.length === 0) return predictions.map((timeline) => ({ ...about, ...saidIn(timeline, file, context) }));
      return chosen.flatMap(({ annotator, timelines }) =>
        timelines.map((timeline) => ({ ...about, annotator, ...saidIn(timeline, file, context) })),
      );
    });
  },
};
