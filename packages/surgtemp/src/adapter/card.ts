import { basename } from "node:path";
import { distinct } from "@surgkit/base/internal";
import type { WrittenRecord } from "./record.js";

/** Users' text stays text, and within its cell. */
const plain = (text: string): string => text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>|&#~!]/g, "\\$&");

/** A card gets passed on, so it names neither folders nor operations. */
export function modelCard({ base, settings, contextTasks, operations, data, training }: WrittenRecord): string {
  const names = typeof base.model === "string" ? [base.model] : Object.values(base.model);
  const onHub = names.filter((name) => !name.startsWith(".")).map((name) => name.split("@")[0]);
  const shown = names.map((name) => plain(name.startsWith(".") ? basename(name) : name)).join(" + ");
  const licences = distinct(data.map(({ licence }) => plain(licence))).join("; ");
  const block = (value: unknown): string => JSON.stringify(value, undefined, 2).replace(/^/gm, "    ");
  const context = contextTasks
    ? `\nBefore each question it expects to be told what a timeline knows of the span: ${plain(contextTasks.join(", "))}.\n`
    : "";
  return `---
library_name: peft
pipeline_tag: video-text-to-text
license: other
base_model: ${JSON.stringify(onHub)}
tags: [surgkit, surgtemp, lora]
---

# A SurgTEMP adapter for ${shown}

It answers questions about surgical video. This is research software, not a medical device.

    surgkit ask case.mp4 "Which instruments appear?" --adapter THIS_FOLDER

peft loads its LoRA updates and its projector. TEMP's memory and the separators need Surgkit.
${context}
## Data and licence

Operations trained on: ${operations.trained.length}. Validated on: ${operations.validated.length}. \`surgkit.json\` has their keyed hashes, and no names.

| Dataset | Licence | Questions whose answers it learnt from | Questions that trained its frame selection |
| --- | --- | --- | --- |
${data.map(({ dataset, licence, questions, selection }) => `| ${plain(dataset)} | ${plain(licence)} | ${questions} | ${selection} |`).join("\n")}

These weights derive from the base model and from that data, so treat them as bound by the base's licence and by: ${licences}.

## Settings for answering

${block(settings)}

## Settings of its training

${block(training)}
`;
}
