import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { encodeImage } from "@surgkit/video";
import { buildQuestionSet, readQuestionSet } from "../../src/index.js";
import { openDataset } from "../../src/registry/registry.js";

const GREY = encodeImage({ width: 32, height: 24, data: new Uint8Array(32 * 24 * 3).fill(100) }, "png");

export const range = (count) => Array.from({ length: count }, (_, i) => i);

/** A folder of grey frames at 1 fps. */
export function footageIn(folder, name, frames) {
  const path = join(folder, "frames", name);
  mkdirSync(path, { recursive: true });
  for (const frame of frames) writeFileSync(join(path, `${frame}.png`), GREY);
  return { path, kind: "frames", fps: 1 };
}

export function datasetOf(folder, records, { name = "own", findings } = {}) {
  const licence = { name: "test-licence", terms: "", credit: "", redistributable: true };
  async function* read(_, context) {
    if (findings) context.useCodebook({ findings });
    yield* await Promise.resolve(
      records.map((record) => ({ labels: {}, origin: { file: "labels", line: 2 }, ...record })),
    );
  }
  return openDataset({ name, licence, read }, folder);
}

const TRIPLETS = {
  g: "grasper,retract,gallbladder",
  h: "hook,dissect,cystic_duct",
  c: "clipper,clip,cystic_artery",
  s: "scissors,null_verb,null_target",
};

/** A word for each second: its instruments' initials, "-" for none, "?" for a frame with no label, "." for no frame. */
export function operationOf(folder, name, script, phaseAt = () => "carlot-triangle-dissection") {
  const seconds = script.split(" ");
  const footage = footageIn(
    folder,
    name,
    range(seconds.length).filter((i) => seconds[i] !== "."),
  );
  return seconds.flatMap((word, frame) => {
    if (word === "." || word === "?") return [];
    const triplet = [...word].flatMap((initial) => TRIPLETS[initial] ?? []);
    const [instrument, verb, target] = range(3).map((i) => triplet.map((names) => names.split(",")[i]));
    return {
      operation: `own/${name}`,
      footage,
      frame,
      labels: { triplet, instrument, verb, target, phase: [phaseAt(frame)] },
    };
  });
}

/** Every frame is the same grey, so the audit is left to compare names. */
export async function build(datasets, out, options = {}) {
  const summary = await buildQuestionSet([datasets].flat(), { out, pixels: false, ...options });
  return { ...summary, questions: await readQuestionSet(out) };
}

export const from = (questions, template) => questions.filter(({ provenance }) => provenance.template === template);

export const finding = (name, kind, scale, rest = {}) => ({
  name,
  kind,
  scale,
  definition: "",
  blankMeansAbsent: true,
  ...rest,
});

/** Six pairs in test, three on each of two keyframes. */
export async function cvsSet(folder) {
  const footage = footageIn(folder, "a", [0, 10]);
  const dataset = await datasetOf(
    folder,
    [0, 10].map((frame) => ({ operation: "own/a", part: "test", footage, frame, labels: { cvs: [] } })),
  );
  const out = join(folder, "set");
  return { dataset, out, questions: (await build(dataset, out)).questions };
}
