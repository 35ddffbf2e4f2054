// Reads a timeline's JSON without its scores, which are nearly all of its bytes and most of the time that parsing takes.
import { readFile, stat } from "node:fs/promises";
import { tryParseJson } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import { isStamped } from "../schema.js";
import { unite } from "../spans.js";
import type { Timeline } from "../timeline.js";

const MAX_BYTES = 200e6;

// These match only what `writeTimeline` writes of a prediction. No string can hold them, since its quotes are escaped.
const START = ',"steps":[{"span":{"from":';
const SCORES = String.raw`\},"scores":\{[^}]*\}\}`;
const ADJOINING = String.raw`(?:[\d.]+,"to":([\d.]+)${SCORES},\{"span":\{"from":(?=\2,)){0,4096}`;
/** From a step's start, over all that adjoin it, to the next one's start or the end of the list. */
const RUN = new RegExp(
  String.raw`(?=([\d.]+))${ADJOINING}[\d.]+,"to":([\d.]+)${SCORES}(?:(\])|,\{"span":\{"from":)`,
  "y",
);

/** The time that a list of steps covers, and where that list ends. */
function skimSteps(text: string, start: number): { covered: Span[]; end: number } | undefined {
  const covered: Span[] = [];
  RUN.lastIndex = start + START.length;
  for (let run = RUN.exec(text); run; run = RUN.exec(text)) {
    covered.push({ from: Number(run[1]), to: Number(run[3]) });
    if (run[4]) return { covered: unite(covered), end: RUN.lastIndex };
  }
  return undefined;
}

/** The document with `covered` in place of `steps`. Undefined for any file of which the full reader must be the judge. */
export async function skimJson(file: string): Promise<unknown> {
  const isSmall = await stat(file).then(
    ({ size }) => size <= MAX_BYTES,
    () => false,
  );
  const bytes = isSmall ? await readFile(file).catch(() => undefined) : undefined;
  if (!bytes) return undefined;
  // One character for each byte, so that places in the text are places in the file.
  const [text, parts] = [bytes.toString("latin1"), [] as string[]];
  let from = 0;
  for (let start = text.indexOf(START); start >= 0; start = text.indexOf(START, from)) {
    const steps = skimSteps(text, start);
    if (!steps) return undefined;
    parts.push(bytes.toString("utf8", from, start), `,"covered":${JSON.stringify(steps.covered)}`);
    from = steps.end;
  }
  const rest = from > 0 ? parts.join("") + bytes.toString("utf8", from) : "";
  const document = rest.includes("\ufffd") ? undefined : tryParseJson(rest);
  if (!isStamped(document)) return undefined;
  // Segments and classes that are left out are worked out from the scores.
  const timelines = [(document as { tasks?: unknown }).tasks ?? document].flat() as (Partial<Timeline> | null)[];
  return timelines.every((own) => own?.segments && own.classes) ? document : undefined;
}
