import { describeSummary, sectionsOfSummary, type Summary } from "@surgkit/study";
import type { DraftSummary } from "../answer-schemas.js";
import { plainText } from "../board/plain.js";
import type { Folder } from "../folder/folder.js";

export type Draft = Omit<DraftSummary, "version">;

const CAUTION = "A draft, computed from labels and predictions. Check it against the recording before you rely on it.";

export function draftOf(summary: Summary, folder: Folder): Draft {
  const { operation, notices, warnings } = summary;
  const paragraphs = [`Summary of ${operation}`, CAUTION, describeSummary(summary).trimEnd(), ...notices];
  return {
    sections: sectionsOfSummary(summary),
    notices,
    warnings: warnings.map((warning) => plainText(folder.shorten(warning))),
    text: `${paragraphs.join("\n\n")}\n`,
  };
}
