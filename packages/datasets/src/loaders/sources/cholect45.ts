import { join } from "node:path";
import { badData, readLines } from "@surgkit/base/internal";
import type { Footage } from "../../records/record.js";
import { numbersIn } from "../common.js";
import { FrameLabels } from "../frame-labels.js";
import { Layout } from "../layout.js";
import type { Loader } from "../loader.js";
import { pad } from "../operations.js";
import { checkWidth, countAt, eachNumberRow, presentIn } from "../rows.js";
import { TRIPLET_LICENCE, tripletVideo } from "./cholect50.js";

const TASKS = ["instrument", "verb", "target", "triplet"];

/** Lines of `id:name`. The id -1 names no class. */
async function readDictionary(file: string): Promise<string[]> {
  const names: string[] = [];
  for await (const { text, line } of readLines(file)) {
    const [, id, name] = /^(-?\d+)\s*:\s*(.+)$/.exec(text) ?? [];
    if (id === "-1") continue;
    if (Number(id) !== names.length)
      throw badData({ file, line }, `It should be like "${names.length}:grasper".`, "Correct it.");
    names.push(name!);
  }
  return names;
}

/**
 * Reads each frame's `instrument`, `verb`, `target` and `triplet` from `triplet/VID01.txt`, its sibling folders and
 * `dict/`. Every triplet counts. `part` is the standard split, and `fold` the official fold, from 1.
 */
export const cholecT45: Loader = {
  name: "cholect45",
  licence: TRIPLET_LICENCE,
  async *read(path, context) {
    const layout = await Layout.of(path);
    const tasks: { task: string; names: string[]; files: Map<number, string> }[] = [];
    for (const task of TASKS) {
      const folder = await layout.one(new RegExp(`^${task}$`, "i"));
      if (!folder) continue;
      const dictionary = await layout.one(new RegExp(`^${task}\\.txt$`, "i"));
      if (!dictionary) throw layout.lacks(`dict/${task}.txt`);
      const names = await readDictionary(dictionary);
      context.declare(task, names);
      tasks.push({ task, names, files: await new Layout(folder).numbered(/^VID(\d+)\.txt$/i) });
    }
    if (tasks.length === 0) throw layout.lacks("triplet/VID01.txt");
    const folders = await layout.numbered(/^VID(\d+)$/i);
    for (const video of numbersIn(...tasks.map(({ files }) => files))) {
      const name = `VID${pad(video, 2)}`;
      const labels = new FrameLabels();
      for (const { task, names, files } of tasks) {
        const file = files.get(video);
        if (!file) context.warn(`${name} has no ${task} labels.`);
        await eachNumberRow(file, (row) => {
          checkWidth(row, names.length + 1);
          labels.add(row.origin, countAt(row, 0), task, presentIn(row, names));
        });
      }
      const footage: Footage = { path: folders.get(video) ?? join(layout.root, "data", name), kind: "frames", fps: 1 };
      yield* labels.records({ ...tripletVideo(video), footage });
    }
  },
};
