import { annotationLoader } from "../annotations/annotation.js";
import { anvil } from "../annotations/anvil.js";
import { boris } from "../annotations/boris.js";
import { elan } from "../annotations/elan.js";
import { labelStudio } from "../annotations/label-studio.js";
import { isTimelineTable, timelines } from "../annotations/timelines.js";
import { folderLoader } from "../hospital/folder-loader.js";
import { tableLoader } from "../hospital/table/loader.js";
import { readMapping } from "../hospital/table/mapping.js";
import { isFolder } from "../loaders/layout.js";
import type { Loader } from "../loaders/loader.js";
import { aixSuture } from "../loaders/sources/aixsuture.js";
import { autoLaparo } from "../loaders/sources/autolaparo.js";
import { avos } from "../loaders/sources/avos.js";
import { cholec80 } from "../loaders/sources/cholec80.js";
import { cholecT45 } from "../loaders/sources/cholect45.js";
import { cholecT50 } from "../loaders/sources/cholect50.js";
import { colonoscopic } from "../loaders/sources/colonoscopic.js";
import { endoFm } from "../loaders/sources/endo-fm.js";
import { endoscapes } from "../loaders/sources/endoscapes.js";
import { heiChole } from "../loaders/sources/heichole.js";
import { hyperKvasir } from "../loaders/sources/hyper-kvasir.js";
import { jigsaws } from "../loaders/sources/jigsaws.js";
import { kvasirCapsule } from "../loaders/sources/kvasir-capsule.js";
import { lapGyn4 } from "../loaders/sources/lapgyn4.js";
import { ldPolypVideo } from "../loaders/sources/ldpolypvideo.js";
import { simSurgSkill } from "../loaders/sources/simsurgskill.js";
import { surgBench, surgBenchPaper } from "../loaders/sources/surgbench.js";

async function holdsTimelines(path: string): Promise<boolean> {
  if (!(await isFolder(path))) return isTimelineTable(path);
  for (const file of (await readMapping(path)).tables ?? []) if (await isTimelineTable(file)) return true;
  return false;
}

/** Recordings, with a table of their spans, findings or captions. The path is the table's, its mapping's, or a folder's. */
const tableOrTimeline: Loader = {
  ...tableLoader,
  async *read(path, context) {
    // A timeline's CSV is a table too, but only its own reader knows what its rows leave unsaid.
    yield* ((await holdsTimelines(path)) ? annotationLoader(timelines) : tableLoader).read(path, context);
  },
};

export const BUILT_IN: readonly Loader[] = [
  aixSuture,
  autoLaparo,
  avos,
  cholec80,
  cholecT45,
  cholecT50,
  colonoscopic,
  endoFm,
  endoscapes,
  heiChole,
  hyperKvasir,
  jigsaws,
  kvasirCapsule,
  lapGyn4,
  ldPolypVideo,
  simSurgSkill,
  surgBench,
  surgBenchPaper,
  folderLoader,
  tableOrTimeline,
  annotationLoader(anvil),
  annotationLoader(boris),
  annotationLoader(elan),
  annotationLoader(labelStudio),
  annotationLoader(timelines),
];
