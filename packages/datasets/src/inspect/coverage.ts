import { existsSync } from "node:fs";
import type { Recording } from "@surgkit/video";
import { countBelow, internalsOf } from "@surgkit/video/internal";
import { Tally } from "../loaders/tally.js";
import { tryReading } from "../loaders/videos.js";
import { openFootage } from "../records/footage.js";
import type { DataRecord, Footage } from "../records/record.js";
import { commonest } from "../tables/cells.js";
import type { Coverage, Example } from "./inspection.js";
import { findStandIns } from "./stand-ins.js";

/** Seconds. People round a last span's end up. */
const END_TOLERANCE = 1;
const RATE_TOLERANCE = 0.01;

/** How many frames one label stands for: a video that is labelled once a second is not mostly unlabelled. */
function labelStep(records: readonly DataRecord[], { kind, fps = 1 }: Footage): number {
  if (kind !== "video") return 1;
  const frames = Float64Array.from(new Set(records.flatMap(({ frame }) => frame ?? []))).sort();
  const gaps = Array.from(frames.subarray(1), (frame, i) => frame - frames[i]!);
  return Math.max(1, Math.min(commonest(gaps).value, Math.ceil(fps)));
}

interface Match {
  coverage: Coverage;
  /** The records whose pixels may be shown. */
  visible: Example[];
}

/** Compares each footage's labels with its frames, and counts what does not match. */
export class CoverageCheck {
  private readonly missing = new Tally();
  private readonly unlabelled = new Tally();
  private readonly excluded = new Tally();
  private readonly offRate = new Tally();
  private readonly standIns = new Tally();
  private readonly unreadable = new Tally();

  /** `records` are all those of one footage. */
  async match(records: readonly DataRecord[], signal: AbortSignal | undefined): Promise<Match> {
    const { footage } = records[0]!;
    const standIns = existsSync(footage.path) ? await findStandIns(footage) : [];
    for (const { description } of standIns) this.standIns.add(description);
    if (footage.kind === "image" && existsSync(footage.path) && standIns.length === 0) {
      // Opening each image would list its folder again. One that is damaged or hidden shows when it is drawn.
      const visible = records.map((record) => ({ record, index: 0 }));
      return { coverage: { missing: 0, unlabelled: 0, excluded: 0 }, visible };
    }
    const listener = { warn: (text: string) => this.unreadable.add(text) };
    const recording = await tryReading(footage.path, listener, () => openFootage(footage, { signal }));
    if (!recording) return { coverage: { missing: records.length, unlabelled: 0, excluded: 0 }, visible: [] };
    const rate = recording.frameCount / recording.duration;
    const isOneVideo = footage.kind === "video" && recording.sources.length === 1;
    if (isOneVideo && footage.fps && Math.abs(rate / footage.fps - 1) > RATE_TOLERANCE) {
      this.offRate.add(`${footage.path} has ${rate.toFixed(2)} frames a second and its labels count ${footage.fps}`);
    }
    return this.#compare(records, recording, new Set(standIns.map(({ frame }) => frame)));
  }

  #compare(records: readonly DataRecord[], recording: Recording, hollow: ReadonlySet<number | undefined>): Match {
    const { footage } = records[0]!;
    const place = `${footage.path}${footage.prefix ? ` (${footage.prefix}*)` : ""}`;
    const shown = recording.sample(recording.frameCount).filter(({ index }) => !hollow.has(index));
    const indices = Float64Array.from(shown, ({ index }) => index);
    const times = Float64Array.from(shown, ({ time }) => time);
    const { parts } = internalsOf(recording);
    const step = labelStep(records, footage);
    // A rating of the whole recording does not make up for the labels that its frames lack.
    const isWhole = records.every(({ frame, span }) => frame === undefined && !span);
    const covered = new Uint8Array(shown.length).fill(Number(isWhole));
    const coverage = { missing: 0, unlabelled: 0, excluded: 0 };
    const visible: Example[] = [];
    const note = (kind: "missing" | "excluded", what: string): void => {
      coverage[kind]++;
      this[kind].add(`${what} of ${place}`);
    };

    for (const record of records) {
      const { frame, span } = record;
      if (frame !== undefined) {
        const at = countBelow(indices, frame);
        covered.fill(1, at, step === 1 ? at + Number(indices[at] === frame) : countBelow(indices, frame + step));
        if (indices[at] === frame) visible.push({ record, index: frame });
        else if (hollow.has(frame)) note("missing", `frame ${frame}`);
        else
          note(parts.some((part) => part.positionOf(frame) !== undefined) ? "excluded" : "missing", `frame ${frame}`);
        continue;
      }
      const [start, end] = span ? [countBelow(times, span.from), countBelow(times, span.to)] : [0, shown.length];
      if (span) covered.fill(1, start, end);
      if (end > start) visible.push({ record, index: indices[(start + end) >> 1]! });
      if (span && (span.from >= recording.duration || span.to > recording.duration + END_TOLERANCE)) {
        note("missing", `${span.from} to ${span.to} s`);
      }
    }
    coverage.unlabelled = covered.reduce((count, flag) => count + 1 - flag, 0);
    if (coverage.unlabelled > 0) {
      this.unlabelled.add(`frame ${indices[covered.indexOf(0)]!} of ${place}`, coverage.unlabelled);
    }
    return { coverage, visible };
  }

  get warnings(): string[] {
    const { standIns, unreadable, offRate, missing, unlabelled, excluded } = this;
    return [
      standIns.count > 0 &&
        `Files that hold no pixels: ${standIns.count}. ${standIns.first}. Fetch or unpack them again, keeping their links.`,
      unreadable.count > 0 && `Recordings that cannot be read: ${unreadable.count}. The first: ${unreadable.first}`,
      offRate.count > 0 && `Videos whose labels will drift from their frames: ${offRate.count}. ${offRate.first}.`,
      missing.count > 0 && `Labels whose frames are missing: ${missing.count}, such as ${missing.first}.`,
      unlabelled.count > 0 && `Unlabelled frames: ${unlabelled.count}, such as ${unlabelled.first}.`,
      excluded.count > 0 && `Labelled frames that a manifest excludes: ${excluded.count}, such as ${excluded.first}.`,
    ].filter((text) => text !== false);
  }
}
