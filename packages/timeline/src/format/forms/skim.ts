// Reads a timeline's JSON without its scores, which are nearly all of its bytes and most of the time that parsing takes.
import { open } from "node:fs/promises";
import { tryParseJson } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import { isStamped } from "../schema.js";
import { unite } from "../spans.js";
import type { Timeline } from "../timeline.js";

const MAX_BYTES = 200e6;
/** Strings of this size are cheap to make and to collect. */
const WINDOW_BYTES = 65_536;

// These match only what `writeTimeline` writes of a prediction. No string can hold them, since its quotes are escaped.
const START = ',"steps":[{"span":{"from":';
const SCORES = String.raw`\},"scores":\{[^}]*\}\}`;
const ADJOINING = String.raw`(?:[\d.]+,"to":([\d.]+)${SCORES},\{"span":\{"from":(?=\2,))*`;
/** From a step's start, over all that adjoin it, to the next one's start or the end of the list. */
const RUN = new RegExp(
  String.raw`(?=([\d.]+))${ADJOINING}[\d.]+,"to":([\d.]+)${SCORES}(?:(\])|,\{"span":\{"from":)`,
  "y",
);

/** The time that a list of steps covers, and where that list ends. */
function skimSteps(bytes: Buffer, start: number): { covered: Span[]; end: number } | undefined {
  const covered: Span[] = [];
  for (let from = start + START.length, done = -1; done !== 0; from += done) {
    // One character for each byte, so that places in the text are places in the file.
    const text = bytes.toString("latin1", from, from + WINDOW_BYTES);
    RUN.lastIndex = done = 0;
    for (let run = RUN.exec(text); run; run = RUN.exec(text)) {
      covered.push({ from: Number(run[1]), to: Number(run[3]) });
      done = RUN.lastIndex;
      if (run[4]) return { covered: unite(covered), end: from + done };
    }
  }
  return undefined;
}

function skim(bytes: Buffer): unknown {
  const parts: string[] = [];
  let from = 0;
  for (let start = bytes.indexOf(START); start >= 0; start = bytes.indexOf(START, from)) {
    const steps = skimSteps(bytes, start);
    if (!steps) return undefined;
    parts.push(bytes.toString("utf8", from, start), `,"covered":${JSON.stringify(steps.covered)}`);
    from = steps.end;
  }
  const rest = parts.join("") + bytes.toString("utf8", from);
  const document = rest.includes("\ufffd") ? undefined : tryParseJson(rest);
  if (!isStamped(document)) return undefined;
  // Segments and classes that are left out are worked out from the scores.
  const timelines = [(document as { tasks?: unknown }).tasks ?? document].flat() as (Partial<Timeline> | null)[];
  return timelines.every((own) => own?.segments && own.classes) ? document : undefined;
}

/** Used for one file after another, since fresh memory for each would cost more than reading it. */
const spare: WeakRef<Buffer>[] = [];

/** The document with `covered` in place of `steps`. Undefined for any file of which the full reader must be the judge. */
export async function skimJson(file: string): Promise<unknown> {
  const handle = await open(file).catch(() => undefined);
  if (!handle) return undefined;
  try {
    const { size } = await handle.stat();
    if (size > MAX_BYTES) return undefined;
    const used = spare.pop()?.deref();
    const buffer = used && used.length >= size ? used : Buffer.allocUnsafe(size);
    const read = await handle.read(buffer, 0, size, 0).catch(() => undefined);
    const document = read && skim(buffer.subarray(0, read.bytesRead));
    spare.push(new WeakRef(buffer));
    return document;
  } finally {
    await handle.close();
  }
}
