import { basename, join } from "node:path";
import type { Footage } from "../../records/record.js";
import { numbersIn } from "../common.js";
import { FrameLabels } from "../frame-labels.js";
import { Layout, videoNamed } from "../layout.js";
import { restricted, type LoadedRecord, type Loader } from "../loader.js";
import { pad } from "../operations.js";
import { checkWidth, classAt, countAt, eachNumberRow, presentIn, scoresAt } from "../rows.js";
import { Tally } from "../tally.js";
import { frameRate } from "../videos.js";
import { CHOLEC_PHASES } from "./cholec80.js";

const INSTRUMENTS = [
  "Grasper",
  "Clipper",
  "Coagulation instruments",
  "Scissors",
  "Suction-irrigation",
  "Specimen bag",
  "Stapler",
];
const ACTIONS = ["grasp", "hold", "cut", "clip"];
const SKILLS = ["depth_perception", "bimanual_dexterity", "efficiency", "tissue_handling", "difficulty"];

/** The whole operation's ratings, and those of two phases under the prefixes `calot_` and `dissection_`. */
async function readSkills(files: readonly string[]): Promise<Pick<LoadedRecord, "scores" | "origin">> {
  const scores: Record<string, number> = {};
  for (const file of files) {
    const prefix = /_(calot_|dissection_)/.exec(basename(file).toLowerCase())?.[1] ?? "";
    const names = SKILLS.map((skill) => prefix + skill);
    await eachNumberRow(file, (row) => Object.assign(scores, scoresAt(row, names)));
  }
  return { scores, origin: { file: files[0]! } };
}

/**
 * Reads each frame's `phase`, `instrument` and `action` from `Hei-Chole1_Annotation_Phase.csv` and its siblings, and an
 * operation's scores from `Hei-Chole1_Skill.csv`. Each video gives its own rate, 25 or 50 fps, so without it frames
 * have no time.
 */
export const heiChole: Loader = {
  name: "heichole",
  licence: restricted(
    "HeiChole terms",
    "Academic use, after registering with its owners. Ask them before passing anything on.",
    "Heidelberg University Hospital and the EndoVis 2019 organisers (Wagner et al., 2023)",
  ),
  async *read(path, context) {
    const layout = await Layout.of(path);
    const filesOf = (kind: string): Promise<Map<number, string>> =>
      layout.numbered(new RegExp(`^Hei-?Chole(\\d+)_${kind}\\.csv$`, "i"));
    const phases = await filesOf("Annotation_Phase");
    const instruments = await filesOf("Annotation_Instrument");
    const actions = await filesOf("Annotation_Action");
    const skills = [await filesOf("Skill"), await filesOf("Calot_Skill"), await filesOf("Dissection_Skill")];
    const numbers = numbersIn(phases, instruments, actions, ...skills);
    if (numbers.length === 0) throw layout.lacks("Annotations/Phase/Hei-Chole1_Annotation_Phase.csv");
    if (phases.size > 0) context.declare("phase", CHOLEC_PHASES);
    if (instruments.size > 0) context.declare("instrument", INSTRUMENTS);
    if (actions.size > 0) context.declare("action", ACTIONS);
    // Some copies hold each video at two resolutions.
    const videos = await layout.find(videoNamed("Hei-?Chole\\d+"));
    const [unnamed, untimed] = [new Tally(), new Tally()];

    for (const number of numbers) {
      const name = `Hei-Chole${number}`;
      const video =
        videos.find((file) => Number(/\d+/.exec(basename(file))![0]) === number) ?? join(layout.root, `${name}.mp4`);
      const footage: Footage = { path: video, kind: "video", fps: await frameRate(video, context) };
      if (!footage.fps) untimed.add(name);
      const labels = new FrameLabels();
      await eachNumberRow(phases.get(number), (row) => {
        labels.add(row.origin, countAt(row, 0), "phase", [classAt(row, 1, CHOLEC_PHASES)]);
      });
      await eachNumberRow(instruments.get(number), (row) => {
        labels.add(row.origin, countAt(row, 0), "instrument", presentIn(row, INSTRUMENTS));
        if (row.cells.includes("1", INSTRUMENTS.length + 1)) unnamed.add(name);
      });
      await eachNumberRow(actions.get(number), (row) => {
        checkWidth(row, ACTIONS.length + 1);
        labels.add(row.origin, countAt(row, 0), "action", presentIn(row, ACTIONS));
      });
      const shared = { operation: `heichole/${pad(number, 2)}`, footage };
      const rated = skills.flatMap((files) => files.get(number) ?? []);
      if (rated.length > 0) yield { ...shared, labels: {}, ...(await readSkills(rated)) };
      yield* labels.records(shared);
    }
    if (unnamed.count > 0)
      context.warn(
        `${unnamed.count} frames, starting in ${unnamed.first}, flag an instrument after the seventh column. Those columns' names are not known, so they were left out.`,
      );
    if (untimed.count > 0)
      context.warn(
        `${untimed.count} operations, such as ${untimed.first}, have no times: each is at 25 or 50 frames a second, and only its video says which.`,
      );
  },
};
