import { SurgkitError } from "@surgkit/base";
import { distinct, some } from "@surgkit/base/internal";
import type { Audit, OverlapReason } from "./types.js";

const HEADINGS: Record<OverlapReason, string> = {
  path: "Leaked: the same file",
  operation: "Leaked: the same source video",
  footage: "Leaked: the same footage under another name",
  look: "Suspected: the same look",
  patient: "Suspected: the same patient or lesion",
  surgeon: "Suspected: the same surgeon",
};
const MAX_SHOWN = 10;

const rows = (count: number): string => `${count} test ${count === 1 ? "row" : "rows"}`;

function verdict({ testRows, leakedRows, suspectedRows, sharedOperations: { length } }: Audit): string {
  const share = ((100 * leakedRows) / testRows).toFixed(1);
  const videos = length > 0 ? `, and ${length} source ${length === 1 ? "video is" : "videos are"} on both sides` : "";
  return `Of ${rows(testRows)}, ${leakedRows} leaked (${share}%) and ${suspectedRows} suspected${videos}.`;
}

function sourceTable({ bySource }: Audit): string[] {
  const width = Object.keys(bySource).reduce((widest, { length }) => Math.max(widest, length), "Source".length);
  const line = (name: string, ...cells: (string | number)[]): string =>
    name.padEnd(width) + cells.map((cell) => String(cell).padStart(11)).join("");
  return [
    line("Source", "Test rows", "Leaked", "Suspected"),
    ...Object.entries(bySource).map(([name, own]) => line(name, own.testRows, own.leakedRows, own.suspectedRows)),
  ];
}

function section(reason: OverlapReason, audit: Audit): string[] {
  const overlaps = audit.overlaps.filter((overlap) => overlap.reason === reason);
  if (overlaps.length === 0) return [];
  return [
    "",
    `${HEADINGS[reason]} (${rows(overlaps.reduce((sum, { testRows }) => sum + testRows, 0))})`,
    ...overlaps
      .slice(0, MAX_SHOWN)
      .map(
        ({ shared, testRows, train, test }) =>
          `  ${shared}: ${rows(testRows)}\n    train  ${train}\n    test   ${test}`,
      ),
    ...(overlaps.length > MAX_SHOWN ? [`  and ${overlaps.length - MAX_SHOWN} more`] : []),
  ];
}

/** The result as text for a terminal or a log, less its warnings. */
export function describeAudit(audit: Audit): string {
  const { passed, trainRows, testRows, looked } = audit;
  return [
    ...sourceTable(audit),
    ...(Object.keys(HEADINGS) as OverlapReason[]).flatMap((reason) => section(reason, audit)),
    "",
    looked.trainRows > 0 && looked.testRows > 0
      ? `Pixels were compared for ${looked.trainRows} of ${trainRows} train rows and ${looked.testRows} of ${rows(testRows)}.`
      : `Only names and ids were compared, against ${trainRows} train rows.`,
    `${passed ? "Passed" : "Failed"}. ${verdict(audit)}\n`,
  ].join("\n");
}

/** What to throw for an audit that has not passed. */
export function leakError(audit: Audit): SurgkitError {
  const { sharedOperations, overlaps } = audit;
  const examples = sharedOperations.length > 0 ? sharedOperations : distinct(overlaps.map(({ test }) => test));
  return new SurgkitError(
    "DATA_LEAK",
    `The test side overlaps the training side in ${some(examples, 3)}. Keep each operation and patient on one side, ` +
      'as "surgkit data split" does, and remove any copies.',
  );
}
