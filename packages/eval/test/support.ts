import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { encodeImage } from "@surgkit/video";

export const writeRows = (file, rows) => (
  writeFileSync(file, rows.map((row) => `${JSON.stringify(row)}\n`).join("")),
  file
);

export const bleeding = {
  name: "bleeding",
  definition: "Blood leaves a vessel.",
  kind: "adverse-event",
  scale: ["absent", "present"],
  synonyms: { present: ["oozing"] },
  blankMeansAbsent: true,
};

/** Four frames a second apart, whose red is `red` and whose green is the frame's number. */
export function writeFrames(folder, red) {
  mkdirSync(folder, { recursive: true });
  for (let i = 0; i < 4; i++) {
    const data = new Uint8Array(8 * 8 * 3).map((_, at) => [red, 60 * i, 0][at % 3]);
    writeFileSync(join(folder, `${i}.png`), encodeImage({ width: 8, height: 8, data }, "png"));
  }
  return folder;
}

/** Two questions about each operation. The even ones bleed, and are red. */
export const questionSet = (folder, operations) =>
  Array.from({ length: operations }, (_, i) => {
    const shared = { video: writeFrames(join(folder, `case${i}`), i % 2 ? 0 : 200), operation: `case${i}` };
    const [reference, value] = i % 2 ? ["No, there is no bleeding.", "absent"] : ["Yes, there is bleeding.", "present"];
    return [
      {
        ...shared,
        id: `${i}a`,
        question: "Is there bleeding?",
        reference,
        task: "AEA",
        label: { finding: "bleeding", values: [value] },
      },
      { ...shared, id: `${i}b`, question: `Describe case ${i}.`, reference: `This is case ${i}.`, task: "SSD" },
    ];
  }).flat();
