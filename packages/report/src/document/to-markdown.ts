import {
  formatFigure,
  isNumeric,
  onOneLine,
  type Block,
  type Figure,
  type ReportDocument,
  type Table,
} from "./model.js";

/** Inline markup, bare links, and whatever would start a list or a rule. */
const MARKUP = /[\\`*_[\]|~$#@{}]|:(?=\/\/)|(?<=www)\.|^[-+=]|(?<=^\d+)[.)](?= )/gi;

function escape(text: string): string {
  return onOneLine(text)
    .replace(MARKUP, "\\$&")
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");
}

function cell(content: string | Figure): string {
  if (typeof content === "string") return escape(content);
  const { value, interval } = formatFigure(content);
  return `${content.marked ? `**${value}**` : value}${interval ? ` (${interval})` : ""}`;
}

function table(model: Table): string[] {
  const { title, note, columns, rows } = model;
  const lines = [
    columns.map(({ name, group }) => escape(group ? `${group}: ${name}` : name)),
    columns.map((_, i) => (isNumeric(model, i) ? "---:" : "---")),
    ...rows.map((cells) => cells.map(cell)),
  ];
  return [`### ${escape(title)}`, lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n"), escape(note ?? "")];
}

function paragraphs(block: Block): string[] {
  if ("chart" in block) return [];
  if ("table" in block) return table(block.table);
  return ["notice" in block ? `> ${escape(block.notice)}` : escape(block.text)];
}

export function toMarkdown({ title, subtitle = "", sections }: ReportDocument): string {
  const body = sections.flatMap(({ title, blocks }) => [`## ${escape(title)}`, ...blocks.flatMap(paragraphs)]);
  return `${[`# ${escape(title)}`, escape(subtitle), ...body].filter(Boolean).join("\n\n")}\n`;
}
