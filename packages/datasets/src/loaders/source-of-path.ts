// What a clip's or frame's path says about where it came from. The audit and SurgBench's loader share these rules.
import { cholecOperation, endoscapesOperation, pad } from "./operations.js";

/** Ids are as the dataset's own loader gives them. */
export interface NamedSource {
  dataset: string;
  /** The source video. */
  operation: string;
  /** The lesion or case, where it has several videos. */
  patient?: string;
  surgeon?: string;
}

interface Rule {
  /** Matched against the path in lower case, with forward slashes and no extension. */
  pattern: RegExp;
  /** For names that anyone might use, what the path must also hold. */
  within?: RegExp;
  source: (...groups: string[]) => NamedSource;
}

const of = (dataset: string, name: string): NamedSource => ({ dataset, operation: `${dataset}/${name}` });
const cholec = (dataset: string) => (number: string) => ({ dataset, operation: cholecOperation(Number(number)) });
const endoscapes = (number: string): NamedSource => ({
  dataset: "endoscapes",
  operation: endoscapesOperation(Number(number)),
});

// The two tasks number their videos separately.
const autoLaparoPhase = (number: string): NamedSource => of("autolaparo", pad(number, 2));
const autoLaparoMotion = (number: string): NamedSource => of("autolaparo-motion", pad(number, 3));

const CHOLEC = /cholec[-_ ]?(t?(45|50)|80|120|triplet)/;
/** How CholecT50's instruments, verbs, targets and phases begin. */
const CHOLEC_LABEL =
  "grasp|bipolar|hook|scissors|clip(?:per|ping|$)|irrigat|retract|dissect|coagulate|cut$|aspirate|pack|null_|gallbladder|" +
  "cystic|blood_|fluid|abdominal|liver|adhesion|omentum|peritoneum|gut|specimen|preparation|car?lot|cleaning";
const JIGSAWS_TASKS: Record<string, string> = { s: "Suturing", k: "Knot_Tying", n: "Needle_Passing" };

/** A pattern for the start of a file's name. */
const named = (start: string): RegExp => new RegExp(`(?:^|/)(?:${start})[^/]*$`);

const RULES: Rule[] = [
  { pattern: named(String.raw`task1_v(\d+)_`), source: autoLaparoPhase },
  { pattern: named(String.raw`task2_[^/]*_(\d+)_clip`), source: autoLaparoMotion },
  { pattern: named(String.raw`(\d{1,3})_\d+\.\d+_\d+\.\d+_(?:${CHOLEC_LABEL})`), source: cholec("cholect50") },
  { pattern: named(String.raw`(\d{1,3})_\d+\.\d+_\d+\.\d+_`), within: CHOLEC, source: cholec("cholect50") },
  {
    // One lesion is filmed in white light and in narrow band.
    pattern: /(?:^|\/)(wl|nbi) ?\((\d+)\)/,
    source: (light, lesion) => ({
      ...of("colonoscopic", `${light.toUpperCase()}(${Number(lesion)})`),
      patient: `colonoscopic/${Number(lesion)}`,
    }),
  },
  {
    pattern: /(?:^|\/)(suturing|knot_tying|needle_passing)_([a-z])(\d{3})(?!\d)/,
    source: (task, surgeon, trial) => ({
      ...of("jigsaws", `${JIGSAWS_TASKS[task[0]!]!}_${surgeon.toUpperCase()}${trial}`),
      surgeon: `jigsaws/${surgeon.toUpperCase()}`,
    }),
  },
  { pattern: /(?:^|\/)hei-?chole(\d{1,2})(?!\d)/, source: (number) => of("heichole", pad(number, 2)) },
  { pattern: named(String.raw`(\d+_\d+)_\d+_\d+_(?:[a-z]+_)?polyp`), source: (id) => of("ldpolypvideo", id) },
  { pattern: named(String.raw`([\da-f]{32})_clip\d{5}`), source: (id) => of("surgbench-p", id) },
  // A date or a counter is no id, so one letter is required.
  { pattern: named(String.raw`(?=\d*[a-f])([\da-f]{8,64})_clip\d`), source: (id) => of("hemicolectomy", id) },
  { pattern: named(String.raw`([\da-f]{16})(?:_\d|$)`), source: (id) => of("kvasir-capsule", id) },
  {
    pattern: named(String.raw`([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?:_|$)`),
    source: (id) => of("hyper-kvasir", id),
  },
  { pattern: /(?:^|\/)vid(\d\d|1[01]\d)\/\d{6}[^/\d]?[^/]*$/, source: cholec("cholect50") },
  { pattern: /(?:^|\/)vid(\d{1,3})(?:[/_]|$)/, within: CHOLEC, source: cholec("cholect50") },
  { pattern: /(?:^|[/_-])video(\d{1,3})(?:[/_-]|$)/, within: CHOLEC, source: cholec("cholec80") },
  { pattern: /\/(\d{1,3})_\d*$/, within: /endoscapes/, source: endoscapes },
  { pattern: /\/videos\/(\d\d)$/, within: /autolaparo/, source: autoLaparoPhase },
  { pattern: /\/clips\/(\d{3})$/, within: /autolaparo/, source: autoLaparoMotion },
  { pattern: /\/case(\d+)(?:[/_]|$)/, within: /sun-?seg/, source: (number) => of("sun-seg", `case${number}`) },
];

/** The path in the form that patterns are matched against. */
export const stemOf = (path: string): string =>
  path
    .toLowerCase()
    .replace(/[\\/]+/g, "/")
    .replace(/(\.surgkit)?\.[a-z][a-z\d]{1,4}$|\/$/, "");

/** Undefined for a name such as `clip001.mp4`, which says nothing. Naming the `dataset` counts as its being in the path. */
export function sourceOfPath(path: string, dataset = ""): NamedSource | undefined {
  const stem = stemOf(`${dataset}/${path}`);
  for (const { pattern, within, source } of RULES) {
    const match = within?.test(stem) === false ? null : pattern.exec(stem);
    if (match) return source(...match.slice(1));
  }
  return undefined;
}
