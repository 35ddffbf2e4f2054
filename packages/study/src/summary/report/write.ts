import { readFile } from "node:fs/promises";
import type { TaskOptions } from "@surgkit/base";
import { digestJson, fileError, invalidArgument, isAbsent, writeAtomically } from "@surgkit/base/internal";
import { toMarkdown } from "@surgkit/report/internal";
import type { Summary } from "../types.js";
import { citedText, headingOf, sectionsOfSummary } from "./outline.js";
import { writeSummaryPage } from "./page.js";
import { preparePlayback } from "./playback.js";

/** What `writeSummary` left besides the file itself. */
export interface WrittenSummary {
  /** The small copy that a page plays, where a browser must not or cannot play the recording. */
  preview?: string;
  /** What a page plays, and that a later exclusion does not reach it. */
  notices: string[];
}

/** The last line shows whether a person has edited the draft since. */
const sealed = (markdown: string): string =>
  `${markdown}\n<!-- Surgkit draft ${digestJson(markdown).slice(0, 12)} -->\n`;

/** Throws what `writeSummary` would of the path, so that a job can fail before its work. */
export async function checkSummaryPath(path: string): Promise<void> {
  if (!/\.(md|html?)$/i.test(path))
    throw invalidArgument(`Cannot tell what to write to ${path}. End its name in .md or .html.`);
  const text = await readFile(path, "utf8").catch((error: unknown) => {
    if (isAbsent(error)) return "";
    throw fileError(error, "write", path);
  });
  if (/\.md$/i.test(path) && text !== "" && text !== sealed(text.slice(0, text.lastIndexOf("\n<!--"))))
    throw invalidArgument(`${path} holds a person's writing, which would be lost. Move it, or write somewhere else.`);
}

function markdownOf(summary: Summary): string {
  const sections = sectionsOfSummary(summary).map(({ title, sentences }) => ({
    title,
    blocks: sentences.map((own) => ({ text: citedText(own) })),
  }));
  const notes = { title: "Notes", blocks: summary.notices.map((notice) => ({ notice })) };
  return toMarkdown({ ...headingOf(summary), sections: notes.blocks.length > 0 ? [...sections, notes] : sections });
}

/**
 * Writes Markdown, or a page whose citations play, as `path` ends in `.md` or `.html`. It replaces no Markdown but a
 * draft that nobody has edited. Where the recording hides anything, or a browser cannot play it, the page gets a small
 * copy beside it, as `NAME.surgkit-preview.mp4`.
 */
export async function writeSummary(path: string, summary: Summary, task: TaskOptions = {}): Promise<WrittenSummary> {
  await checkSummaryPath(path);
  if (/\.md$/i.test(path)) {
    await writeAtomically(path, sealed(markdownOf(summary)));
    return { notices: [] };
  }
  const playback = await preparePlayback(path, summary, task);
  await writeSummaryPage(path, summary, playback);
  return { ...(playback.video?.isPreview && { preview: playback.video.path }), notices: [playback.notice] };
}
