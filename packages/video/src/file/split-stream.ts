// Recorders cut one stream into files by size, in the middle of whatever they are writing. Such files are read as one.
// Each still gets a source of its own, whose id, pictures and times are those that it has alone, since exclusions go by those.
import type { TaskOptions } from "@surgkit/base";
import { hasCode } from "@surgkit/base/internal";
import { readSampleTable } from "../identity/mp4.js";
import { DIGEST_BYTES, digestOf } from "../identity/picture-digest.js";
import type { Source } from "../source.js";
import { addSeconds } from "../time.js";
import { withBytes } from "./bytes.js";
import { readIndex, type FileIndex } from "./file-index.js";
import { keyframeOf } from "./frame-table.js";
import { readHeader, toSeconds } from "./header.js";
import { BARE_STREAMS, MPEG_STREAMS, openInput } from "./input.js";
import { endingOf, lacksMovieBox } from "./truncation.js";
import { sourceOf } from "./video-file.js";

/** MPEG's clock has 33 bits. */
const CLOCK_TICKS = 2 ** 33;
/** Seconds by which frames that are stored out of order, or lost at a cut, can part one file's clock from the next's. */
const CLOCK_SLACK = 1;

/** These state their length. Of any other file, the structure cannot say that nothing follows. */
const MEASURED = ["mov", "matroska", "avi", "asf"];
/** These have no clock and no header of their own, and begin with the same bytes wherever a frame does. */
const UNCLOCKED = [...BARE_STREAMS, "dv"];

/** No packet of an MPEG stream is longer. */
const LONGEST_ZEROS = 1 << 16;

const NOT_FOUND = Int32Array.of(-1);

interface Opened {
  index: FileIndex;
  source: Source;
}

function unlessRefused(error: unknown): undefined {
  if (!hasCode(error, "UNREADABLE_VIDEO", "UNSUPPORTED_FORMAT", "FILE_NOT_FOUND")) throw error;
}

function tryOpening(paths: readonly string[], task: TaskOptions): Promise<Opened | undefined> {
  return openInput(...paths)
    .then(async (input) => {
      const index = await readIndex(input, task);
      return { index, source: sourceOf(input, index) };
    })
    .catch(unlessRefused);
}

async function containerOf(path: string, { signal }: TaskOptions): Promise<string | undefined> {
  if (await lacksMovieBox(path)) return "mov";
  return (await readHeader(path, signal).catch(unlessRefused))?.container;
}

/** Whether the files have all that their container says that they have. */
async function isComplete(paths: readonly string[], container: string): Promise<boolean> {
  const input = await openInput(...paths);
  return !(await lacksMovieBox(input)) && (await endingOf(input, container)) === "whole";
}

function clockRunsOn({ losses, header }: FileIndex, later: FileIndex): boolean {
  const ticks = later.losses.earliest - losses.latest;
  const wait = toSeconds(header, ticks - CLOCK_TICKS * Math.round(ticks / CLOCK_TICKS));
  return Math.abs(wait) <= CLOCK_SLACK + toSeconds(header, 2 * header.frameTicks);
}

const startOf = (path: string): Promise<string> =>
  withBytes(path, async (file) => (await file.read(0, 3)).toString("hex"));

/**
 * Whether a file that does not open alone can be more of an MPEG stream. Its demuxers pass over junk in silence, so a
 * file that failed to copy would otherwise count as a piece with no frames, and move every later file's times.
 */
async function continuesMpeg(before: readonly string[], path: string, container: string): Promise<boolean> {
  const head = await withBytes(path, (file) => file.read(0, Math.min(file.size, LONGEST_ZEROS)));
  if (head.length === LONGEST_ZEROS && !head.some(Boolean)) return false;
  const beginsUnit =
    container === "mpegts" ? head[0] === 0x47 || head[4] === 0x47 : head.toString("hex", 0, 3) === "000001";
  return beginsUnit || (await endingOf(await openInput(...before), container)) === "cut";
}

/** Each of the leading files that seem to be one stream, as it opens alone. Most do not, for want of a header. */
async function findPieces(paths: readonly string[], task: TaskOptions): Promise<(Opened | undefined)[]> {
  const container = (await containerOf(paths[0]!, task)) ?? "";
  const pieces = [await tryOpening(paths.slice(0, 1), task)];
  const isUnclocked = UNCLOCKED.includes(container);
  for (const path of paths.slice(1)) {
    if (MEASURED.includes(container) && (await isComplete(paths.slice(0, pieces.length), container))) break;
    if (isUnclocked && (await startOf(path)) === (await startOf(paths[0]!))) break;
    // Bytes from the middle of any file can pass for a stream that has no header.
    const own = await containerOf(path, task);
    if (own && !UNCLOCKED.includes(own) && !MPEG_STREAMS.includes(own)) break;
    const mayOpen = own && (own === container || MPEG_STREAMS.includes(own));
    const alone = mayOpen ? await tryOpening([path], task) : undefined;
    const before = pieces.findLast((piece) => piece !== undefined);
    if (alone && (own !== container || !before || !(isUnclocked || clockRunsOn(before.index, alone.index)))) break;
    const isMpeg = MPEG_STREAMS.includes(container);
    if (!alone && isMpeg && !(await continuesMpeg(paths.slice(0, pieces.length), path, container))) break;
    pieces.push(alone);
  }
  return pieces;
}

/**
 * For each piece that opens alone, the position in the whole of each of its frames. Undefined unless every one is found,
 * since an exclusion of that piece could then fall on other frames.
 */
function placeFrames(
  whole: FileIndex,
  pieces: readonly (Opened | undefined)[],
): (Int32Array | undefined)[] | undefined {
  const [{ scanned, count }, { stored }, { stamps, keyPositions }] = [whole.coded, whole.map, whole.table];
  const positions = new Int32Array(count).fill(-1);
  stored?.ranks.forEach((rank, position) => (positions[rank] = position));
  // Where frames are only counted, a keyframe is shown no earlier than it is stored, and before the next is stored.
  const keyAt = (rank: number): number | undefined =>
    stored ? positions[rank] : stamps.length === count ? keyPositions.find((position) => position >= rank) : undefined;
  let searched = 0;
  const placed = pieces.map((piece) => {
    if (!piece) return undefined;
    const { coded, map, table } = piece.index;
    if (!scanned || !coded.scanned) return NOT_FOUND;
    // Its last picture may end in the next file.
    const digests = coded.scanned.subarray(0, Math.max(1, coded.count - 1) * DIGEST_BYTES);
    const at = Buffer.from(scanned.buffer, scanned.byteOffset, scanned.length).indexOf(digests, searched);
    searched = at + digests.length;
    if (at < 0) return NOT_FOUND;
    if (stored && map.stored) return map.stored.ranks.map((rank) => positions[at / DIGEST_BYTES + rank] ?? -1);
    const first = keyAt(at / DIGEST_BYTES) ?? -1;
    return first < 0 || table.keyPositions[0] !== 0 ? NOT_FOUND : map.pictures.map((_, position) => first + position);
  });
  return placed.some((own) => own?.includes(-1)) ? undefined : placed;
}

interface Share {
  /** Positions in the whole. */
  first: number;
  end: number;
  /** The piece alone, and where its frames lie in the whole. */
  alone?: Opened & { placed: Int32Array };
}

function sourceOfPiece(whole: Opened, paths: string[], shares: readonly Share[], rank: number): Source {
  const [{ source, index }, { first, end, alone }] = [whole, shares[rank]!];
  const overlap = rank > 0 ? (alone?.source.times[0] ?? 0) : 0;
  const origin = rank > 0 ? addSeconds(source.times[first] ?? source.duration, -overlap) : 0;
  const ownTime = (time: number): number => addSeconds(-origin, time);
  const inWhole = (positions: readonly number[]): number[] => positions.map((position) => first + position);

  const pictures = alone ? new Int32Array(end - first).fill(-1) : index.map.pictures.slice(first, end);
  alone?.placed.forEach((position, own) => (pictures[position - first] = alone.source.pictures[own]!));
  const seam = { start: pictures.includes(-1) ? pictures.indexOf(-1) : end - first, end: end - first };
  const follower = shares.slice(rank + 1).find((share) => share.alone);
  if (alone) {
    // The frames that it lacks alone are numbered after those that it has.
    let next = pictures.reduce((most, picture) => Math.max(most, picture)) + 1;
    for (let i = seam.start; i < pictures.length; i++) if (pictures[i] === -1) pictures[i] = next++;
    // Where no later file opens alone, the cut ends with the group that it falls in, which may begin with the lost frame.
    const after = keyframeOf(index.table, Math.max(alone.placed.at(-1)!, first + seam.start), 1) - first;
    if (!follower) seam.end = Math.max(seam.start, Math.min(seam.end, after));
  }
  return {
    ...source,
    path: paths[rank]!,
    id: alone?.source.id ?? (rank === 0 ? source.id : digestOf([source.id, rank])),
    pictures,
    times: source.times.slice(first, end).map(ownTime),
    duration: first < end ? ownTime(source.times[end] ?? source.duration) : 0,
    notices: rank === 0 ? source.notices : [],
    piece: {
      paths,
      rank,
      first,
      overlap,
      durationAlone: alone && !alone.index.table.isCut ? alone.source.duration : NaN,
      seam,
      nextId: follower?.alone!.source.id,
    },
    digests: (positions) => source.digests(inWhole(positions)),
    read: (positions, signal, viewOf) => source.read(inWhole(positions), signal, viewOf),
  };
}

/** A source for each of the leading files that are one stream. None, if the first is a recording by itself. */
export async function openSplitStream(files: readonly string[], task: TaskOptions): Promise<Source[]> {
  if (files.length < 2 || (await withBytes(files[0]!, readSampleTable))) return [];
  const pieces = await findPieces(files, task);
  const paths = files.slice(0, pieces.length);
  const whole = paths.length > 1 ? await tryOpening(paths, task) : undefined;
  if (!whole) return [];
  const { table, losses } = whole.index;
  // Files that were written apart break the transport stream's counters, and a file of junk looks like a cut.
  if (losses.hasDropouts && !pieces.some((piece) => piece?.index.losses.hasDropouts)) return [];
  if (table.isCut && !pieces.at(-1)) return [];
  // Only an MPEG stream's last file may hold no more than sound, or the rest of a frame.
  const [first, isMpeg] = [pieces[0]?.index, MPEG_STREAMS.includes(whole.index.header.container)];
  if (!isMpeg && first && !first.table.isCut && whole.source.id === first.coded.id) return [];
  const placed = placeFrames(whole.index, pieces);
  if (!placed) return [];

  // A piece takes the frames up to the next that opens alone, so the others have none.
  const starts = placed.map((own, rank) => (rank === 0 ? 0 : own?.[0]));
  const startFrom = (rank: number): number =>
    starts.slice(rank).find((start) => start !== undefined) ?? table.stamps.length;
  const shares = pieces.map((piece, rank) => ({
    first: startFrom(rank),
    end: startFrom(rank + 1),
    alone: piece && { ...piece, placed: placed[rank]! },
  }));
  const fits = ({ first, end, alone }: Share): boolean => !alone || alone.placed.every((at) => at >= first && at < end);
  return shares.every(fits) ? shares.map((_, rank) => sourceOfPiece(whole, paths, shares, rank)) : [];
}
