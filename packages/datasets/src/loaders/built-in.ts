import { folderLoader } from "../hospital/folder-loader.js";
import { tableLoader } from "../hospital/table/loader.js";
import type { Loader } from "./loader.js";
import { aixSuture } from "./sources/aixsuture.js";
import { autoLaparo } from "./sources/autolaparo.js";
import { avos } from "./sources/avos.js";
import { cholec80 } from "./sources/cholec80.js";
import { cholecT45 } from "./sources/cholect45.js";
import { cholecT50 } from "./sources/cholect50.js";
import { colonoscopic } from "./sources/colonoscopic.js";
import { endoFm } from "./sources/endo-fm.js";
import { endoscapes } from "./sources/endoscapes.js";
import { heiChole } from "./sources/heichole.js";
import { hyperKvasir } from "./sources/hyper-kvasir.js";
import { jigsaws } from "./sources/jigsaws.js";
import { kvasirCapsule } from "./sources/kvasir-capsule.js";
import { lapGyn4 } from "./sources/lapgyn4.js";
import { ldPolypVideo } from "./sources/ldpolypvideo.js";
import { simSurgSkill } from "./sources/simsurgskill.js";
import { surgBench, surgBenchPaper } from "./sources/surgbench.js";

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
  tableLoader,
];
