import { extname } from "node:path";
import { invalidArgument, writeAtomically } from "@surgkit/base/internal";
import { writePage } from "../page.js";
import type { ReportDocument } from "./model.js";
import { toCsv } from "./to-csv.js";
import { toHtml } from "./to-html.js";
import { toLatex } from "./to-latex.js";
import { toMarkdown } from "./to-markdown.js";

const TEXT_FORMS = new Map([
  [".md", toMarkdown],
  [".csv", toCsv],
  [".tex", toLatex],
]);

/** Writes a page, Markdown, CSV or LaTeX, as `path` ends in `.html`, `.md`, `.csv` or `.tex`. */
export async function writeDocument(path: string, document: ReportDocument): Promise<void> {
  const extension = extname(path).toLowerCase();
  if (/^\.html?$/.test(extension)) return writePage(path, { ...document, body: toHtml(document) });
  const render = TEXT_FORMS.get(extension);
  if (!render) throw invalidArgument(`Cannot tell what to write to ${path}. End its name in .html, .md, .csv or .tex.`);
  return writeAtomically(path, render(document));
}
