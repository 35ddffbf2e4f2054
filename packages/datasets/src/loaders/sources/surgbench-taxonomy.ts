import { MOTIONS, PHASES } from "./autolaparo.js";
import { CHOLEC_PHASES } from "./cholec80.js";

/** One of SurgBench-E's 72 classes, which the paper calls tasks. */
export interface SurgBenchTask {
  /** The paper's number (tables 7 and 8). */
  id: number;
  /** Its number in the released `train.csv` and `test.csv`, which differs from 28 on. */
  listId: number;
  category: string;
  subCategory: string;
  /** The sub-category's code in tables 3 and 4, from `T1` to `T10`. */
  code: string;
  /** The task under which the source's records list it. */
  task: string;
  /** Unique within a source and task. */
  label: string;
  /** The source's loader, or `hemicolectomy` for the paper's private recordings. */
  source: string;
}

const SUB_CATEGORIES = {
  T1: ["Phase Classification", "Hysterectomy"],
  T2: ["Phase Classification", "Right Hemicolectomy"],
  T3: ["Phase Classification", "Laparoscopic Cholecystectomy"],
  T4: ["Camera Motion", "Camera Motion"],
  T5: ["Tool Recognition", "Tool Recognition"],
  T6: ["Disease Diagnosis", "Gastrointestinal Lesion Diagnosis"],
  T7: ["Disease Diagnosis", "Colon Polyp Detection"],
  T8: ["Action Classification", "Endoscopic Surgery Actions"],
  T9: ["Action Classification", "Robotic Teaching Surgery Actions"],
  T10: ["Organ Detection", "Organ Detection"],
} as const;

type Block = [source: string, task: string, code: keyof typeof SUB_CATEGORIES, firstListId: number, labels: string[]];

/** In the paper's order. Within a block, the released lists keep that order. */
// prettier-ignore
const BLOCKS: Block[] = [
  ["autolaparo", "phase", "T1", 0, PHASES],
  ["autolaparo", "motion", "T4", 7, MOTIONS],
  ["cholect50", "instrument", "T5", 14, ["grasper", "hook"]],
  ["cholect50", "verb", "T8", 16, ["retract", "dissect"]],
  ["cholect50", "target", "T10", 18, ["gallbladder", "liver"]],
  ["cholect50", "phase", "T3", 20, [
    "preparation", "carlot-triangle-dissection", "gallbladder-dissection", "cleaning-and-coagulation",
    "gallbladder-extraction",
  ]],
  ["colonoscopic", "finding", "T6", 25, ["adenoma", "hyperplastic", "serrated"]],
  ["heichole", "phase", "T3", 65, CHOLEC_PHASES],
  // The paper calls all nine "home". These are the names of their folders in the released lists.
  ["hyper-kvasir", "finding", "T6", 48, [
    "lower-colitis", "upper-z-line", "upper-esophagitis", "lower-polyps", "upper-polyps", "lower-parasites",
    "upper-ulcer", "upper-cancer", "upper-pylorus",
  ]],
  ["jigsaws", "gesture", "T9", 28, ["G1", "G2", "G3", "G4", "G5", "G6", "G8", "G9", "G11", "G12", "G13", "G14", "G15"]],
  ["kvasir-capsule", "finding", "T6", 41, [
    "Ileocecal valve", "Blood - fresh", "Foreign body", "Lymphangiectasia", "Normal clean mucosa", "Pylorus",
    "Reduced mucosal view",
  ]],
  ["ldpolypvideo", "finding", "T7", 57, ["no polyp", "polyp"]],
  ["hemicolectomy", "phase", "T2", 59, [
    "Establishment of abdominal surgical environment",
    "Dissection of the posterior peritoneal space of the right colon and the right hemi-colon",
    "Identification and ligation of the vessels on the mesentery",
    "Dissection of the posterior peritoneal space of the transverse colon and the Henle's trunk",
    "Opening of the gastrocolic ligament and identification of the mesenteric interspace (IMS)",
    "Specimen removal and gastrointestinal reconstruction (intra-abdominal and extra-abdominal anastomosis)",
  ]],
];

/** SurgBench's 6C-10S-72T taxonomy. A row's position is its `id`. */
export const SURGBENCH_TASKS: readonly SurgBenchTask[] = BLOCKS.flatMap(([source, task, code, firstListId, labels]) => {
  const [category, subCategory] = SUB_CATEGORIES[code];
  return labels.map((label, rank) => ({
    listId: firstListId + rank,
    category,
    subCategory,
    code,
    task,
    label,
    source,
  }));
}).map((row, id) => ({ id, ...row }));
