import {
  columnGroups,
  formatFigure,
  isNumeric,
  onOneLine,
  type Block,
  type Figure,
  type ReportDocument,
  type Table,
} from "./model.js";

const PREAMBLE = String.raw`% Text outside the Latin alphabet needs LuaLaTeX or XeLaTeX.
\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\newcommand{\fitted}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}
\begin{document}`;

const NAMED: Record<string, string> = {
  "\\": "textbackslash",
  "^": "textasciicircum",
  "~": "textasciitilde",
  "<": "textless",
  ">": "textgreater",
  "|": "textbar",
  "`": "textasciigrave",
};

/** A bracket or a star at the start of a row would be read as part of the line break before it. */
function escape(text: string): string {
  return onOneLine(text).replace(/[\\^~<>|`{}$&#_%[\]*]|-(?=-)/g, (character) => {
    if (character in NAMED) return `\\${NAMED[character]!}{}`;
    return "[]*-".includes(character) ? `{${character}}` : `\\${character}`;
  });
}

function cell(content: string | Figure): string {
  if (typeof content === "string") return escape(content);
  const { value, interval } = formatFigure(content);
  const signs = (text: string): string => text.replaceAll("-", () => "$-$").replace("–", "--");
  const range = interval ? ` {\\scriptsize(${signs(interval)})}` : "";
  return `${content.marked ? `\\textbf{${signs(value)}}` : signs(value)}${range}`;
}

function table(model: Table): string {
  const { title, note, columns, rows } = model;
  const line = (cells: readonly string[]): string => `${cells.join(" & ")} \\\\`;
  const prose = columns.filter((column) => column.prose).length;
  const share = ((0.9 - 0.1 * (columns.length - prose)) / prose).toFixed(2);
  const layout = columns.map((column, i) =>
    column.prose ? `p{${share}\\linewidth}` : isNumeric(model, i) ? "r" : "l",
  );
  const groups = columnGroups(model);
  const upper = line(groups.map(({ name, count }) => `\\multicolumn{${count}}{c}{${escape(name)}}`));
  const rules = groups.map(({ name, first, count }) => (name ? `\\cmidrule(lr){${first + 1}-${first + count}}` : ""));
  const body = [
    "\\toprule",
    ...(groups.length > 0 ? [upper, rules.join("")] : []),
    line(columns.map(({ name }) => escape(name))),
    "\\midrule",
    ...rows.map((cells) => line(cells.map(cell))),
    "\\bottomrule",
  ].join("\n");
  // Numbers shrink to the page's width. Prose, or a long list, runs over pages instead.
  const [opening, kind] = prose > 0 || rows.length > 45 ? ["{\\small", "longtable"] : ["\\fitted{", "tabular"];
  const whole = `${opening}\\begin{${kind}}{${layout.join("")}}\n${body}\n\\end{${kind}}}`;
  return [`\\subsection*{${escape(title)}}`, whole, ...(note ? [`{\\footnotesize ${escape(note)}\\par}`] : [])].join(
    "\n\n",
  );
}

function paragraph(block: Block): string {
  if ("chart" in block) return "";
  if ("table" in block) return table(block.table);
  return "notice" in block ? `\\emph{${escape(block.notice)}}` : escape(block.text);
}

export function toLatex({ title, subtitle = "", sections }: ReportDocument): string {
  const body = sections.flatMap(({ title, blocks }) => [`\\section*{${escape(title)}}`, ...blocks.map(paragraph)]);
  const parts = [PREAMBLE, `{\\LARGE ${escape(title)}\\par}`, escape(subtitle), ...body, "\\end{document}"];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
