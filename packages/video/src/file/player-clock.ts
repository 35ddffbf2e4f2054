// Players disagree with each other, and with us, about a late start and about edit lists.
import { readSampleTable } from "../identity/mp4.js";
import { internalsOf, type Recording } from "../recording.js";
import { withBytes } from "./bytes.js";

function isEven(times: Float64Array): boolean {
  const steps = times
    .subarray(1)
    .map((time, i) => time - times[i]!)
    .sort();
  return steps.length === 0 || steps.at(-1)! < 1.5 * steps[0]!;
}

/**
 * Whether any player that is given the recording's one file shows the same frames as we do, at the same times. That
 * holds for an MP4, MOV, WebM or MKV file whose pictures start at zero, and which holds none that an edit list hides.
 * At a variable rate, they must also be stored in the order shown. It takes no account of exclusions, masks or a crop.
 */
export async function sharesPlayerClock(recording: Recording): Promise<boolean> {
  const [part, other] = internalsOf(recording).parts;
  const indexed = other || part!.place.start > 0 ? undefined : await part!.source.indexed?.();
  if (!indexed) return false;
  const { input, header, table, times } = indexed;
  const startsAtZero = table.seekable && table.opensOnKeyframe && table.stamps[0] === 0 && times[0] === 0;
  if (
    !startsAtZero ||
    input.isWrapped ||
    input.files.length > 1 ||
    table.isCut ||
    header.videoStreams > 1 ||
    header.hasContainerCrop
  )
    return false;
  // A player seeks no further than the stated end, and takes a frame's length from its neighbours in stored order.
  if ((header.statedDuration ?? 0) <= times.at(-1)! || (header.reorders && !isEven(times))) return false;
  if (header.container !== "mov") return header.container === "matroska";
  const samples = await withBytes(input, readSampleTable);
  return samples?.sizes.length === times.length && !samples.isSpliced;
}

/** Whether every current browser can decode the recording's one file, and keeps our clock. It too ignores what is hidden. */
export async function playsInBrowsers(recording: Recording): Promise<boolean> {
  if (!(await sharesPlayerClock(recording))) return false;
  const { header, input } = await internalsOf(recording).parts[0]!.source.indexed!();
  const codecs = header.container === "mov" ? ["h264"] : /\.webm$/i.test(input.path) ? ["vp8", "vp9"] : [];
  return codecs.includes(header.codec) && /^yuvj?420p,/.test(header.colour) && !header.hasFields;
}
