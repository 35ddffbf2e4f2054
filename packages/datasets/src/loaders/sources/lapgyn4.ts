import { parse } from "node:path";
import { IMAGE_EXTENSION } from "@surgkit/video/internal";
import { Layout, list } from "../layout.js";
import { creativeCommons, type Loader } from "../loader.js";
import { Tally } from "../tally.js";

/** Each subset's folder, and the task that its class folders label. */
const SUBSETS = {
  Anatomical_Structures: "anatomy",
  Surgical_Actions: "action",
  Instrument_Count: "instrument_count",
  Actions_on_Anatomy: "action_on_anatomy",
};

/**
 * Reads the images of `Surgical_Actions/` and its siblings as the tasks `anatomy`, `action`, `instrument_count` and
 * `action_on_anatomy`.
 */
export const lapGyn4: Loader = {
  name: "lapgyn4",
  licence: creativeCommons(
    "CC-BY-NC-4.0",
    "Klagenfurt University and the Medical University of Vienna (Leibetseder et al., 2018)",
  ),
  async *read(path, context) {
    const layout = await Layout.of(path);
    const others = new Tally();
    for (const [subset, task] of Object.entries(SUBSETS)) {
      const folder = await layout.one(new RegExp(`^${subset}$`, "i"));
      for (const { name: label, path: classFolder, isFolder } of folder ? await list(folder) : []) {
        if (!isFolder) continue;
        context.declare(task, [label]);
        for (const { name, path: file } of await list(classFolder)) {
          const operation = `lapgyn4/${subset}/${label}/${parse(name).name}`;
          if (!IMAGE_EXTENSION.test(name)) others.add(file);
          else
            yield { operation, footage: { path: file, kind: "image" }, labels: { [task]: [label] }, origin: { file } };
        }
      }
    }
    if (others.count > 0)
      context.warn(`Passed over ${others.count} entries that are not images, such as ${others.first}.`);
    context.warn(
      "LapGyn4 does not say which operation an image is from, so each counts as its own, and any split of it may leak.",
    );
  },
};
