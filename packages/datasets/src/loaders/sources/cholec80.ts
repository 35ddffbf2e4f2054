import { join } from "node:path";
import type { Footage } from "../../records/record.js";
import { numbersIn } from "../common.js";
import { onImages } from "../frame-folders.js";
import { FrameLabels } from "../frame-labels.js";
import { Layout, videoNamed } from "../layout.js";
import { creativeCommons, type Loader } from "../loader.js";
import { cholecOperation, pad } from "../operations.js";
import { countAt, flagAt, namedClass, tableRows } from "../rows.js";

export const CHOLEC_PHASES = [
  "Preparation",
  "CalotTriangleDissection",
  "ClippingCutting",
  "GallbladderDissection",
  "GallbladderPackaging",
  "CleaningCoagulation",
  "GallbladderRetraction",
];
const TOOLS = ["Grasper", "Bipolar", "Hook", "Scissors", "Clipper", "Irrigator", "SpecimenBag"];
const FPS = 25;

async function readLabels(phases: string | undefined, tools: string | undefined): Promise<FrameLabels> {
  const labels = new FrameLabels();
  // Readers disagree on the phases' numbers, so only names are taken.
  const phaseAt = namedClass(CHOLEC_PHASES);
  for await (const row of await tableRows(phases, ["Frame", "Phase"])) {
    labels.add(row.origin, countAt(row, "Frame"), "phase", [phaseAt(row, "Phase")]);
  }
  for await (const row of await tableRows(tools, ["Frame", ...TOOLS])) {
    const frame = countAt(row, "Frame");
    const present = TOOLS.filter((tool) => flagAt(row, tool));
    labels.add(row.origin, frame, "instrument", present);
  }
  return labels;
}

/**
 * Reads each frame's `phase` and `instrument` from `video01-phase.txt`, `video01-tool.txt` and so on. Phases are read
 * by name, and videos 1 to 40 are `train`. In a copy with one image a second, image `n` takes the labels of frame `25
 * (n - 1)`, or of `25 n` if there is an image 0. Images may also be numbered by their frame in the video.
 */
export const cholec80: Loader = {
  name: "cholec80",
  licence: creativeCommons(
    "CC-BY-NC-SA-4.0",
    "University Hospital of Strasbourg, IRCAD and CAMMA (Twinanda et al., 2016)",
  ),
  async *read(path, context) {
    const layout = await Layout.of(path);
    const phases = await layout.numbered(/^video(\d+)-phase\.txt$/i);
    const tools = await layout.numbered(/^video(\d+)-tool\.txt$/i);
    if (phases.size + tools.size === 0) throw layout.lacks("phase_annotations/video01-phase.txt");
    if (phases.size > 0) context.declare("phase", CHOLEC_PHASES);
    if (tools.size > 0) context.declare("instrument", TOOLS);
    const videos = await layout.numbered(videoNamed("video(\\d+)"));
    const folders = videos.size > 0 ? new Map<number, string>() : await layout.numbered(/^video(\d+)$/i);
    for (const video of numbersIn(phases, tools)) {
      const name = `video${pad(video, 2)}`;
      const footage: Footage =
        folders.size > 0
          ? { path: folders.get(video) ?? join(layout.root, "frames", name), kind: "frames", fps: 1 }
          : { path: videos.get(video) ?? join(layout.root, "videos", `${name}.mp4`), kind: "video", fps: FPS };
      const labels = await readLabels(phases.get(video), tools.get(video));
      const part = video <= 40 ? "train" : "test";
      const records = labels.records({ operation: cholecOperation(video), part, footage });
      yield* footage.kind === "video" ? records : await onImages([...records], FPS, context);
    }
  },
};
