// Subtitles. A cue's first line is its class, and its second says whose it is, as in "Predicted phase".
import { badData, formatTimestamp, getOrInsert, parseJson } from "@surgkit/base/internal";
import { tryParseTime } from "@surgkit/video/internal";
import { detailsOf, parseDraft, type Draft } from "../schema.js";
import { isPredicted } from "../segments.js";
import { byStart } from "../spans.js";
import type { Segment, SegmentSource, Timeline } from "../timeline.js";

const CAUTION = "by research software, not a medical device.";
const DETAILS = "NOTE surgkit ";
const WHOSE = /^(predicted|confirmed|labelled) (.+)$/i;
const CONFIDENCE = /^(.*) \((\d{1,3})%\)$/s;
const NAMED: Record<string, string> = { amp: "&", lt: "<", gt: ">", nbsp: " " };

const escape = (text: string): string =>
  text.replace(/[&<>\p{Cc}\u2028\u2029]|^\s|\s$/gu, (mark) => `&#${mark.charCodeAt(0)};`);

const unescape = (text: string): string =>
  text.replace(/&(?:#(\d{1,5})|(amp|lt|gt|nbsp));/g, (_, code?: string, name?: string) =>
    name ? NAMED[name]! : String.fromCodePoint(Number(code)),
  );

function cueOf(segment: Segment & { task: string }): string {
  const { span, label, confidence, source, task } = segment;
  const times = `${formatTimestamp(span.from)} --> ${formatTimestamp(Math.max(span.to, span.from + 0.001))}`;
  const share = isPredicted(segment) ? ` (${Math.round(100 * confidence)}%)` : "";
  return `${times}\n${escape(label)}${share}\n${source[0]!.toUpperCase()}${source.slice(1)} ${escape(task)}`;
}

export function formatVtt(timelines: readonly Timeline[]): string {
  const segments = timelines.flatMap(({ task, segments }) => segments.map((segment) => ({ ...segment, task })));
  const ahead = timelines.some(({ smoothing }) => smoothing?.lookedAhead) ? " Smoothing looked ahead." : "";
  const note = `NOTE ${segments.some(isPredicted) ? "Predicted" : "Written"} ${CAUTION}${ahead}`;
  // A note may not hold "-->".
  const details = timelines.map((one) => DETAILS + JSON.stringify(detailsOf(one)).replaceAll(">", "\\u003e"));
  return `${["WEBVTT", note, ...details, ...segments.sort(byStart).map(cueOf)].join("\n\n")}\n`;
}

/** Undefined for subtitles that are no timeline. `operation` names one that does not name itself, as the first did not. */
export function parseVtt(
  text: string,
  file: string,
  operation: string,
): { drafts: Draft[]; named: boolean } | undefined {
  const lines = text.split(/\r\n?|\n/).map((line) => line.trim());
  if (!lines.find(Boolean)?.startsWith("WEBVTT")) return undefined;
  const drafts = new Map<string, Draft>();
  for (const [i, line] of lines.entries()) {
    if (!line.startsWith(DETAILS)) continue;
    const origin = { file, line: i + 1 };
    const draft = parseDraft(parseJson(line.slice(DETAILS.length), origin), origin);
    drafts.set(draft.task, { ...draft, segments: [] });
  }
  const [named, [first]] = [drafts.size > 0, drafts.values()];
  const isWhose = (line: string, i: number): boolean => WHOSE.test(line) && !!lines[i - 2]?.includes("-->");
  if (!named && !text.includes(CAUTION) && !lines.some(isWhose)) return undefined;
  const smoothing = { seconds: 0, lookedAhead: text.includes("Smoothing looked ahead.") };

  for (const [i, line] of lines.entries()) {
    if (!line.includes("-->")) continue;
    const [from, to] = line.split("-->").map((side) => tryParseTime(side.trim().split(/\s/)[0]!.replace(",", ".")));
    const [said, origin] = [lines[i + 1], { file, line: i + 1 }];
    if (from === undefined || to === undefined || to <= from || !said)
      throw badData(
        origin,
        "This cue has no span, or no class.",
        "Write 00:01:30.000 --> 00:02:00.000, and the class below it.",
      );
    const [, whose = "predicted", written] = WHOSE.exec(lines[i + 2] ?? "") ?? [];
    if (written === undefined && drafts.size > 1)
      throw badData(origin, "This cue does not name its task.", 'Add a second line, such as "Labelled phase".');
    const task = written === undefined ? (first?.task ?? "classes") : unescape(written);
    const draft = getOrInsert(drafts, task, () => ({
      operation: first?.operation ?? operation,
      task,
      smoothing,
      segments: [],
    }));
    const [, label = said, percent = "100"] = (!draft.classes?.includes(unescape(said)) && CONFIDENCE.exec(said)) || [];
    const source = whose.toLowerCase() as SegmentSource;
    draft.segments!.push({ span: { from, to }, label: unescape(label), confidence: Number(percent) / 100, source });
  }
  return { drafts: [...drafts.values()], named };
}
