import { statSync } from "node:fs";
import { formatClock, formatColumns, invalidArgument } from "@surgkit/base/internal";
import type { Cohort, CohortMedian } from "@surgkit/study";
import { Command } from "commander";
import { jsonOption, repeatable } from "../flags/common.js";
import { labelsOption, loaderOption, openLabels, predictionsOption } from "../flags/datasets.js";
import { openStudy } from "../library/study.js";
import type { Terminal } from "../terminal/terminal.js";

interface CohortFlags {
  labels?: string[];
  predictions?: string[];
  by?: string;
  report?: string[];
  loader?: string;
}

const EXAMPLES = `
Examples:
  surgkit cohort --labels phases.csv --labels instruments.csv --report cohort.html
  surgkit cohort --labels timelines --labels cases.xlsx --by surgeon --report cohort.xlsx
  surgkit cohort --predictions predicted-phases.csv --json`;

const MOST_LISTED = 20;

const MEDIAN = ["Operations", "Median", "95% interval", ""];

function medianCells({ operations, predicted, median, interval }: CohortMedian): (string | number)[] {
  const clock = (seconds: number): string => formatClock(Math.round(seconds));
  const range = interval ? `${clock(interval.low)} to ${clock(interval.high)}` : "too few";
  return [operations, clock(median).padStart(7), range, predicted > 0 ? `${predicted} predicted` : ""];
}

function describe({ findings, distributions, operations, by }: Cohort): string {
  const medians = distributions.map((own) => [own.task, own.label ?? "Whole operation", ...medianCells(own)]);
  const groups = distributions.find(({ label }) => label === null)?.groups ?? [];
  const unusual = operations.filter(({ outliers }) => outliers.length > 0);
  const reasons = unusual
    .slice(0, MOST_LISTED)
    .flatMap(({ name, outliers }) => outliers.map(({ reason }, i) => [i === 0 ? name : "", reason]));
  const rest = unusual.length > MOST_LISTED ? `The report and --json list all ${unusual.length}.\n` : "";
  return [
    findings.map((text) => `${text}\n`).join(""),
    formatColumns(["Task", "Class", ...MEDIAN], medians),
    formatColumns(
      [`Whole operation by ${by?.column ?? ""}`, ...MEDIAN],
      groups.map((own) => [own.name, ...medianCells(own)]),
    ),
    formatColumns(["Unusual", "Why"], reasons) + rest,
  ]
    .filter(Boolean)
    .join("\n");
}

/** An earlier report may have been given more columns, and be this one's table of cases. */
function refuseInputs(reports: readonly string[], inputs: readonly string[]): void {
  const idOf = (path: string): string | undefined => {
    const found = statSync(path, { bigint: true, throwIfNoEntry: false });
    return found && `${found.dev} ${found.ino}`;
  };
  const read = new Set(inputs.flatMap((path) => idOf(path) ?? []));
  const lost = reports.find((path) => read.has(idOf(path) ?? ""));
  if (lost) throw invalidArgument(`${lost} is one of the inputs, and would be lost. Write the report somewhere else.`);
}

export function cohortCommand(terminal: Terminal): Command {
  return new Command("cohort")
    .description("compare operations by their labels or timelines: time by phase and instrument, and the unusual ones")
    .argument("[paths...]", "recordings that are not beside their labels, so that their exclusions apply")
    .addOption(labelsOption())
    .addOption(predictionsOption())
    .option("--by <column>", "group by surgeon, year, or any other column of the tables")
    .option("--report <file>", "write .html, .csv or .xlsx; may be repeated", repeatable)
    .addOption(loaderOption())
    .addOption(jsonOption())
    .addHelpText("after", EXAMPLES)
    .action(async (paths: string[], { labels: given = [], predictions, by, report = [], loader }: CohortFlags) => {
      if (given.length === 0 && !predictions)
        throw invalidArgument("Give the labels or timelines to compare, as in --labels phases.csv.");
      const { checkCohortPath, writeCohort } = await import("@surgkit/study");
      for (const path of report) await checkCohortPath(path);
      const labels = await openLabels(given, { loader, ...terminal.task });
      refuseInputs(report, [...labels.map(({ path }) => path), ...(predictions ?? [])]);
      await using study = await openStudy(paths, { labels, predictions, ...terminal.callbacks });
      const cohort = await study.cohort({ by, ...terminal.task });
      for (const path of report) await writeCohort(path, cohort);
      terminal.warn(cohort.warnings);
      terminal.printResult(cohort, describe(cohort));
      terminal.notice(cohort.notices);
      for (const path of report) terminal.log(`Wrote ${path}.`);
    });
}
