import type { TaskOptions } from "@surgkit/base";
import { formatCount, formatElapsed } from "@surgkit/base/internal";
import { facts, html, notices, table, writePage, type Figure, type Html } from "@surgkit/report";
import { ContactSheet, SHEET_STYLE } from "./contact-sheet.js";
import type { Inspection, TaskSummary } from "./inspection.js";
import { AGREEMENT_COLUMNS, agreementRows, classRows, describeTask, overview } from "./summary.js";
import { drawThumbnails } from "./thumbnails.js";

const MOST = { classes: 24, operations: 250 };

const STYLE = `${SHEET_STYLE}
.balance { display: grid; grid-template-columns: fit-content(45%) 1fr repeat(var(--figures), max-content); gap: .1rem 1rem; align-items: center; font-size: .88rem }
.balance > * { overflow-wrap: anywhere }
.balance i { height: .7rem; border-radius: 2px; background: var(--accent) }
.balance .number { text-align: right }
section > dl:first-child { margin: 0 0 1rem; color: var(--text); font-size: 1rem }`;

function classBalance(inspection: Inspection, task: string): Html {
  const { rows, rest } = classRows(inspection, task, MOST.classes);
  const largest = Math.max(Number.MIN_VALUE, ...rows.map(({ share }) => share));
  const { unit, seconds: isTimed } = inspection.tasks[task]!;
  const headings = [unit, ...(isTimed ? ["time", "share of time"] : ["share"]), "operations"].map(
    (name) => html`<span class="number muted">${name}</span>`,
  );
  const bars = rows.map(({ name, count, seconds, share, operations }) => {
    const time = seconds === undefined ? [] : [formatElapsed(seconds)];
    const figures = [formatCount(count), ...time, `${(100 * share).toFixed(1)}%`, formatCount(operations)];
    return html`<span>${name}</span
      ><i style="width: ${((100 * share) / largest).toFixed(1)}%"></i
      >${figures.map((figure) => html`<span class="number">${figure}</span>`)}`;
  });
  const more = rest > 0 ? html`<p class="muted">And ${formatCount(rest)} more classes, none larger.</p>` : "";
  return html`<div class="balance" style="--figures: ${headings.length}">
      <span></span><span></span>${headings}${bars}
    </div>
    ${more}`;
}

function agreementTable({ agreement }: TaskSummary): Html {
  if (!agreement) return html``;
  const note = "Over the time that at least two labelled. The counts above are those of their majority.";
  const columns = AGREEMENT_COLUMNS.map((name) => ({ name }));
  return table({ title: "Agreement", note, columns, rows: agreementRows(agreement) });
}

function operationsTable({ operations }: Inspection): Html {
  if (operations.length === 0) return html``;
  const cut = operations.length > MOST.operations;
  const shown = cut
    ? operations.toSorted((a, b) => (b.missing ?? 0) - (a.missing ?? 0)).slice(0, MOST.operations)
    : operations;
  const whole = (value: number | undefined): Figure => ({ value: value ?? null, digits: 0 });
  const rows = shown.map(({ operation, sides, records, missing, unlabelled }) => [
    operation,
    sides.join(", "),
    whole(records),
    { ...whole(missing), marked: Boolean(missing) },
    whole(unlabelled),
  ]);
  const columns = ["Operation", "Own split", "Labels", "With missing pixels", "Unlabelled frames"].map((name) => ({
    name,
  }));
  const note = cut ? `The ${shown.length} of ${operations.length} operations that miss the most.` : undefined;
  return html`<section>${table({ title: "Operations", note, columns, rows })}</section>`;
}

/** Writes one page with the counts and a contact sheet. It holds frames of the recordings, so share it as you would them. */
export async function writeInspectionReport(
  path: string,
  inspection: Inspection,
  options: TaskOptions = {},
): Promise<void> {
  const { dataset, tasks, examples, warnings } = inspection;
  const wanted = examples.flatMap(({ classes, changes }) => [...classes, ...changes.flat()]);
  const sheet = new ContactSheet(await drawThumbnails(wanted, options));
  const sections = Object.entries(tasks).map(([task, summary]) => {
    const shown = examples.find((of) => of.task === task);
    return html`<section>
      <h2>${task}</h2>
      <p class="muted">${describeTask(summary)}</p>
      ${classBalance(inspection, task)} ${agreementTable(summary)}
      ${shown ? sheet.draw(shown) : html`<p class="muted">There are no pixels to show.</p>`}
    </section>`;
  });
  const body = html`<section>${facts(overview(inspection))}${notices(warnings)}</section>
    ${sections}${operationsTable(inspection)}`;
  await writePage(path, { title: `Inspection of ${dataset}`, subtitle: inspection.path, body, style: STYLE });
}
