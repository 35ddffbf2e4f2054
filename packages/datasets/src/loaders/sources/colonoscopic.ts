import { basename, dirname, relative, sep } from "node:path";
import { badData } from "@surgkit/base/internal";
import { Layout, videoNamed } from "../layout.js";
import { restricted, type Loader } from "../loader.js";

/** Each class, and how its folder's name starts. One copy spells the second "Hyperplasic". */
const CLASSES = { adenoma: /^adenoma/i, hyperplastic: /^hyperplas/i, serrated: /^serrated/i };
const VIDEO = videoNamed(String.raw`(WL|NBI) ?(?:\((\d+)\))?`);

/** From the nearest of `folders` that is named after a class. */
function classOf(folders: readonly string[]): { folder: string; finding: string } | undefined {
  for (const folder of folders.toReversed()) {
    const finding = Object.entries(CLASSES).find(([, start]) => start.test(folder))?.[0];
    if (finding) return { folder, finding };
  }
  return undefined;
}

/**
 * Reads videos such as `Adenoma/WL(1).mp4` as the task `finding`. `WL(n)` and `NBI(n)` show one lesion, and share a
 * `patient`.
 */
export const colonoscopic: Loader = {
  name: "colonoscopic",
  licence: restricted(
    "Colonoscopic terms",
    "Open to those who register with its owners. Ask them before passing anything on.",
    "Mesejo et al., 2016",
  ),
  async *read(path, context) {
    const layout = await Layout.of(path);
    const videos = await layout.everywhere(VIDEO);
    if (videos.length === 0) throw layout.lacks("Adenoma/WL(1).mp4");
    context.declare("finding", Object.keys(CLASSES));
    context.warn("WL(n) and NBI(n) are taken to be one lesion under two lights, so a split keeps them together.");
    const findings = new Map<string, string>();
    for (const { path: file } of videos) {
      const found = classOf(relative(dirname(layout.root), dirname(file)).split(sep));
      if (!found)
        throw badData({ file }, "It is in no class's folder.", "Move it to Adenoma, Hyperplastic or Serrated.");
      const [, light, number] = VIDEO.exec(basename(file))!;
      // Where each lesion has a folder, such as adenoma_01, its videos need no number.
      const lesion = number === undefined && /\d/.test(found.folder) ? found.folder : String(Number(number ?? 0));
      const earlier = findings.get(lesion) ?? found.finding;
      if (earlier !== found.finding) context.warn(`Lesion ${lesion} is filed as both ${earlier} and ${found.finding}.`);
      findings.set(lesion, earlier);
      yield {
        operation: `colonoscopic/${light!.toUpperCase()}(${lesion})`,
        patient: `colonoscopic/${lesion}`,
        footage: { path: file, kind: "video" },
        labels: { finding: [found.finding] },
        origin: { file },
      };
    }
  },
};
