import type { TaskOptions } from "@surgkit/base";
import { unreadable } from "../errors.js";
import type { Size } from "../image/image.js";
import type { Header } from "./header.js";
import { listStream, numberField, REPAIR } from "./input.js";

/** The frames that a decoder really gives, in display order. */
export interface DecodedFrames {
  /** Each frame's own timestamp, or NaN. */
  stamps: number[];
  /** The timestamp that ffmpeg would go by, or NaN. */
  guesses: number[];
  keyPositions: number[];
  /** Of the first frame, as stored. */
  size: Size;
  /** How long the last frame lasts, in timestamp units, or NaN. */
  lastTicks: number;
  hadErrors: boolean;
}

// ffprobe renamed two of these fields in releases 5 and 6, and passes over the names that it does not know.
const FIELDS = "frame=key_frame,pts,pkt_pts,best_effort_timestamp,duration,pkt_duration,width,height";
const [stampOf, guessOf] = [numberField("(?:pkt_)?pts"), numberField("best_effort_timestamp")];
const [durationOf, widthOf, heightOf] = [numberField("(?:pkt_)?duration"), numberField("width"), numberField("height")];

/** Decodes the first `packetLimit` packets, or all of them. */
export async function listDecoded(header: Header, task: TaskOptions, packetLimit?: number): Promise<DecodedFrames> {
  const decoded: DecodedFrames = {
    stamps: [],
    guesses: [],
    keyPositions: [],
    size: { width: 0, height: 0 },
    lastTicks: NaN,
    hadErrors: false,
  };
  const extent = packetLimit === undefined ? [] : ["-read_intervals", `%+#${packetLimit}`];
  await listStream(header, {
    // The pixels are thrown away, so there is no need to smooth them.
    args: ["-threads", "0", "-skip_loop_filter", "all", "-show_entries", FIELDS, ...extent],
    signal: task.signal,
    onLog: (line) => (decoded.hadErrors ||= line.includes("[error]")),
    onRow: (row) => {
      if (!row.startsWith("frame|")) return;
      if (decoded.stamps.length === 0) decoded.size = { width: widthOf(row), height: heightOf(row) };
      if (row.includes("|key_frame=1")) decoded.keyPositions.push(decoded.stamps.length);
      decoded.guesses.push(guessOf(row));
      decoded.lastTicks = durationOf(row);
      const done = decoded.stamps.push(stampOf(row));
      if (done % 250 === 0) task.onProgress?.({ stage: `Counting the frames of ${header.path}`, done, unit: "frames" });
    },
  });
  if (decoded.stamps.length === 0 && packetLimit === undefined) {
    throw unreadable(header.path, `none of its ${header.codec} frames can be decoded. ${REPAIR}`);
  }
  return decoded;
}
