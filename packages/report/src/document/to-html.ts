import { html, type Html } from "../html.js";
import { notices } from "../parts.js";
import {
  columnGroups,
  formatFigure,
  isNumeric,
  type Block,
  type Figure,
  type ReportDocument,
  type Table,
} from "./model.js";

export const TABLE_STYLE = `
.table { margin: 1.4rem 0 0; max-width: 100% }
.table.narrow { display: inline-block; vertical-align: top; margin-right: 2.5rem }
.table h3 { margin: 0 0 .4rem; overflow-wrap: anywhere }
.table > div { overflow-x: auto }
.table p { margin: .5rem 0 0; max-width: 56rem; font-size: .82rem }
.table.narrow p { width: 0; min-width: 100% }
.table table { width: 100%; border-collapse: collapse; font-size: .88rem; line-height: 1.3 }
.table th, .table td { padding: .4rem .5rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top }
.table thead th { color: var(--muted); font-size: .8rem; vertical-align: bottom }
.table thead tr:last-child th { border-bottom-color: var(--muted) }
.table thead .groups th { text-align: center; color: var(--text) }
.table thead .groups td { border: 0 }
.table tbody th { font-weight: 500; min-width: 5rem; overflow-wrap: break-word }
.table .number { text-align: right }
.table td.number { white-space: nowrap }
.table .divided { border-left: 1px solid var(--line) }
.table .prose { white-space: pre-line; overflow-wrap: anywhere; min-width: 11rem }
.table .marked { color: var(--accent); font-weight: 700 }
.table small { display: block; color: var(--muted); font-size: .7rem; font-weight: 400 }`;

function figureCell(figure: Figure, classes: string): Html {
  const { value, interval } = formatFigure(figure);
  const percent = Math.round(55 * (figure.shade ?? 0));
  const shade =
    percent > 0 ? html` style="background: color-mix(in srgb, var(--accent) ${percent}%, transparent)"` : "";
  const range = interval ? html`<small>${interval}</small>` : "";
  return html`<td class="${classes}${figure.marked ? " marked" : ""}" ${shade}>${value}${range}</td>`;
}

/** A table for a page, with its title and note. */
export function table(model: Table): Html {
  const { title, note, columns, rows, narrow } = model;
  const groups = columnGroups(model);
  const classes = columns.map(({ prose }, i) => {
    const divided = i > 0 && groups.some(({ first }) => first === i);
    return [isNumeric(model, i) && "number", prose && "prose", divided && "divided"].filter(Boolean).join(" ");
  });
  const upper = groups.map(({ name, count, first }) =>
    name
      ? html`<th scope="colgroup" colspan="${count}" class="${first > 0 ? "divided" : ""}">${name}</th>`
      : html`<td colspan="${count}"></td>`,
  );
  const lower = columns.map(({ name }, i) => html`<th scope="col" class="${classes[i]!}">${name}</th>`);
  const cell = (content: string | Figure, i: number): Html => {
    if (typeof content === "object") return figureCell(content, classes[i]!);
    return i === 0
      ? html`<th scope="row" class="${classes[i]!}">${content}</th>`
      : html`<td class="${classes[i]!}">${content}</td>`;
  };
  return html`<div class="table${narrow ? " narrow" : ""}">
    <h3>${title}</h3>
    <div tabindex="0">
      <table>
        <thead>
          ${
            upper.length > 0
              ? html`<tr class="groups">
                  ${upper}
                </tr>`
              : ""
          }
          <tr>
            ${lower}
          </tr>
        </thead>
        <tbody>
          ${rows.map(
            (cells) =>
              html`<tr>
                ${cells.map(cell)}
              </tr>`,
          )}
        </tbody>
      </table>
    </div>
    ${note ? html`<p class="muted">${note}</p>` : ""}
  </div>`;
}

function render(block: Block): Html {
  if ("table" in block) return table(block.table);
  if ("chart" in block) return block.chart;
  return "notice" in block ? notices([block.notice]) : html`<p>${block.text}</p>`;
}

export function toHtml({ sections }: ReportDocument): Html {
  return html`${sections.map(
    ({ title, blocks }) =>
      html`<section>
        <h2>${title}</h2>
        ${blocks.map(render)}
      </section>`,
  )}`;
}
