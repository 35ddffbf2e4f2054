// How SurgBench cuts each source (appendix E).
import { HOSPITAL_LOADERS } from "../hospital/archive.js";
import { simplify } from "../loaders/names.js";
import { RESPELT } from "../loaders/sources/kvasir-capsule.js";
import { SURGBENCH_TASKS } from "../loaders/sources/surgbench-taxonomy.js";
import type { CutRule, LabelRule } from "./plan.js";

/** Unlabelled clips are this long, whatever their source (section 3.3). */
export const PRETRAINING: CutRule = { seconds: 10 };

/** Open surgery, bench models and simulation, which look least like the endoscopic video that is tested. */
export const LESS_RELEVANT = ["avos", "aixsuture", "simsurgskill"];

/** The paper's rates for folders of frames whose owners give none. */
export const ASSUMED_FPS: ReadonlyMap<string, number> = new Map([["ldpolypvideo", 25]]);

/** By dataset, or by dataset and task. */
const PRESETS = new Map<string, CutRule>([
  // 100 frames at 25 a second. The loader puts each row at its second, which the released script does not.
  ["autolaparo/phase", { seconds: 4 }],
  // The motion comes at second 5, so most parts of a clip would not show it.
  ["autolaparo/motion", { seconds: 10, indivisible: true }],
  ["cholect50", { seconds: 5 }],
  // The paper says 2 minutes, against its own limit of 10 s. Its counts of frames and clips give 2 seconds.
  ["colonoscopic", { seconds: 2 }],
  ["heichole", { seconds: 10 }],
  ["hyper-kvasir", { seconds: 5 }],
  ["jigsaws", { seconds: 10 }],
  ["kvasir-capsule", { seconds: 5 }],
  ["ldpolypvideo", { seconds: 10, weakLabel: "polyp" }],
]);

const HEMICOLECTOMY_PHASES = SURGBENCH_TASKS.filter(({ source }) => source === "hemicolectomy").map(
  ({ label }) => label,
);
/** Fewer letters than this, as in `Dissection`, could be a phase of any operation. */
const SHORTEST_NAME = 20;

/** A phase is known by its name, which may be numbered and cut short, as it is in the paper's table 8. */
function hemicolectomyPhase(label: string): string | undefined {
  const [, number, name = ""] = /^([1-6]?)(.*)$/.exec(simplify(label))!;
  const matches = HEMICOLECTOMY_PHASES.filter(
    (phase, i) => simplify(phase).startsWith(name) && (!number || Number(number) === i + 1),
  );
  return matches.length === 1 && name.length >= SHORTEST_NAME ? matches[0] : undefined;
}

/** Kvasir-Capsule's folds spell some classes otherwise. */
const SPELLINGS = new Map([...RESPELT].map(([inFolds, name]) => [simplify(inFolds), simplify(name)]));

/** Undefined for a task that SurgBench-E does not take from this dataset. */
export function presetFor(dataset: string, task: string): LabelRule | undefined {
  // The paper's hemicolectomies are private, so a hospital's own recordings take their place.
  if (dataset === "hemicolectomy" || HOSPITAL_LOADERS.includes(dataset)) {
    return { seconds: 10, speed: 3, source: "hemicolectomy", task: "phase", classOf: hemicolectomyPhase };
  }
  const preset = PRESETS.get(`${dataset}/${task}`) ?? PRESETS.get(dataset);
  const own = SURGBENCH_TASKS.filter((row) => row.source === dataset && row.task === task);
  if (!preset || own.length === 0) return undefined;
  const classes = new Map(own.map(({ label }) => [simplify(label), label]));
  return {
    ...preset,
    source: dataset,
    task,
    classOf: (label) => classes.get(SPELLINGS.get(simplify(label)) ?? simplify(label)),
  };
}
