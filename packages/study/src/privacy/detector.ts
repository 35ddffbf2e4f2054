// Tells footage from outside the body by its vector. docs/explanation/screening.md has the method and the figures.
import type { TaskOptions } from "@surgkit/base";
import { digestJson, dot } from "@surgkit/base/internal";
import type { Encoder } from "@surgkit/features";

/** Judges single frames, by their vectors from one encoder. */
export interface Detector {
  /** Changes whenever the same frame could get another score. */
  id: string;
  encoder: Encoder;
  /** How far it has been tested. */
  caveat: string;
  /** Above 0 for a frame that is, or may be, from outside the body. */
  score(vector: Float32Array): number;
}

const INSIDE = [
  "a frame of laparoscopic surgery inside the abdomen",
  "an endoscopic view of organs, fat and blood vessels",
  "laparoscopic instruments dissecting tissue",
  "an endoscopy image of the bowel wall or mucosa",
  "a laparoscopic view through a trocar into the abdomen",
  "a laparoscopic view that is hazy with smoke or blood",
  "an arthroscopic view inside a joint",
];
const OUTSIDE = [
  "a photo of a person's face",
  "a blurry close-up of a face",
  "people in scrubs and surgical masks in an operating room",
  "a patient lying on an operating table under drapes",
  "a gloved hand wiping a lens with gauze",
  "a close-up of bare skin with a navel or a tattoo",
  "the ceiling, lamps, floor or walls of a room",
  "a computer screen or a document with text",
  "a photo of everyday objects on a table",
  "a photo of an animal, a vehicle or a landscape",
  "a drawing, a cartoon or a test pattern",
  "a blank screen of one plain color",
];
/** The cosine that stands for whatever no sentence describes. */
const ANYTHING_ELSE = 0.1;
/** A frame is inside only where its best sentence about that leads by this much. */
const LEAD = 0.02;
/** How the id of the encoder begins that those two were set for: SigLIP 2, base, at 224 px. */
const TESTED_ENCODER = "vit 5c18e78d497bd3dce82505ac3c7e5c38 ";

function unit(vector: Float32Array): Float32Array {
  const norm = Math.sqrt(dot(vector, vector)) || 1;
  return vector.map((value) => value / norm);
}

/** The detector that needs no training. Undefined for an encoder without a text tower. */
export async function untrainedDetector(encoder: Encoder, task: TaskOptions): Promise<Detector | undefined> {
  if (!encoder.encodeText) return undefined;
  const sentences = (await encoder.encodeText([...INSIDE, ...OUTSIDE], task)).map(unit);
  return {
    id: digestJson([encoder.id, INSIDE, OUTSIDE, ANYTHING_ELSE, LEAD]),
    encoder,
    caveat: encoder.id.startsWith(TESTED_ENCODER)
      ? "The detection of footage from outside the body has been tested only on stand-ins, such as photographs of faces, and never on real footage of that kind."
      : "The detection of footage from outside the body has never been tested with this encoder.",
    score(vector) {
      const frame = unit(vector);
      const cosines = sentences.map((sentence) => dot(sentence, frame));
      const inside = Math.max(...cosines.slice(0, INSIDE.length));
      return Math.max(ANYTHING_ELSE, ...cosines.slice(INSIDE.length)) + LEAD - inside;
    },
  };
}
