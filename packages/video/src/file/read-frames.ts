import type { RgbImage, Size } from "../image/image.js";
import type { PassReport } from "../libav/protocol.js";
import { Readers, type Reader } from "../libav/reader.js";
import { canSkip, threadsFor } from "./frame-table.js";
import { PassCheck } from "./pass-check.js";
import { nativePass, PassPlanner, type IndexedFile, type PassPlan } from "./planner.js";
import { outputFor, type Output, type Wanted } from "./rendering.js";

/** How far decoding runs ahead of the caller. */
const AHEAD = { bytes: 32e6, fewestFrames: 2, mostFrames: 64 };
/** A decoder's threads each start on a frame of their own, which a shorter pass does not repay. */
const FRAMES_WORTH_THREADS = 16;
/** Up to this size one thread keeps an encoder busy, and more only add the cost of sharing the work. */
const PIXELS_OUTRUNNING_ENCODER = 1e6;

/** What the readers of one job may hold. Each has its own frames, and its own copy of libav's index of the file. */
const READERS = { bytes: 110e6, bytesAPixel: 12, bytesAFrame: 60 };

interface Request {
  position: number;
  plan: PassPlan;
  check: PassCheck;
  data: Uint8Array;
  report: () => Promise<PassReport>;
}

interface Method {
  readers: number;
  /** Of each reader's decoder. */
  threads: number;
  skips: boolean;
}

/** Passes that are short, or whose frames are small, run side by side. Otherwise one decoder has all the threads. */
function sharing({ table }: IndexedFile, shape: Size, first: PassPlan, room: number): Omit<Method, "skips"> {
  const threads = threadsFor(shape);
  const bytes = READERS.bytesAPixel * shape.width * shape.height + READERS.bytesAFrame * table.stamps.length;
  const readers = Math.max(1, Math.min(threads, Math.floor(READERS.bytes / bytes)));
  const isAlone = first.wanted.length >= room;
  const isLong = first.wanted.at(-1)! - first.start >= FRAMES_WORTH_THREADS;
  return (isAlone && isLong) || readers === 1 ? { readers: 1, threads } : { readers, threads: 1 };
}

/** Each request is queued as it is taken. */
function* requestsOf(
  file: IndexedFile,
  plans: Iterable<PassPlan>,
  { rendering, bytes }: Output,
  readers: Readers,
  method: Method,
  spare: Uint8Array[],
): Generator<Request, void> {
  function leastBusy(): Reader {
    const [idlest] = readers.all.toSorted((a, b) => a.backlog - b.backlog);
    if (idlest && (idlest.backlog === 0 || readers.all.length >= method.readers)) return idlest;
    const reader = readers.open(file.table);
    reader.queue("prepare", rendering);
    return reader;
  }
  for (const plan of plans) {
    const [reader, check] = [leastBusy(), new PassCheck(file.table, rendering.stored, plan.start, method.skips)];
    reader.queue("begin", nativePass(file, plan, method));
    for (const position of plan.wanted) {
      const data = spare.pop() ?? new Uint8Array(bytes);
      yield { position, plan, check, data, report: reader.queue("read", data) };
    }
  }
}

/** Yields each frame as packed RGB, or as the planes of `wanted.yuv`. Those are only lent, until the next is taken. */
export async function* readFrames(
  file: IndexedFile,
  positions: readonly number[],
  wanted: Wanted,
  signal: AbortSignal | undefined,
): AsyncGenerator<RgbImage, void> {
  const planner = new PassPlanner(file, positions);
  function* plansFrom(first: number): Generator<PassPlan, void> {
    while (first < positions.length) {
      const plan = planner.plan(first);
      first += plan.wanted.length;
      yield plan;
    }
  }
  // Each turn ends at the first frame that is not as planned, and the next begins there with a better plan.
  for (let done = 0, isCareful = false; done < positions.length;) {
    const output = outputFor(file, planner.shape, wanted);
    const ahead = Math.max(AHEAD.fewestFrames, Math.min(AHEAD.mostFrames, Math.floor(AHEAD.bytes / output.bytes)));
    const isEncoderSlower = wanted.yuv && planner.shape.width * planner.shape.height <= PIXELS_OUTRUNNING_ENCODER;
    const share = isEncoderSlower
      ? { readers: 1, threads: 1 }
      : sharing(file, planner.shape, planner.plan(done), Math.min(positions.length - done, ahead));
    const method = isCareful ? { ...share, threads: 1, skips: false } : { ...share, skips: canSkip(file.table) };
    await using readers = await Readers.of(file.input, { signal });
    const [queued, spare]: [Request[], Uint8Array[]] = [[], []];
    const requests = requestsOf(file, plansFrom(done), output, readers, method, spare);
    for (; done < positions.length; done++) {
      for (let next; queued.length < ahead && !(next = requests.next()).done;) queued.push(next.value);
      const { position, plan, check, data, report } = queued.shift()!;
      const status = check.judge(position, await report());
      if (status.kind === "exact") {
        // A caller that stops at the last frame, without closing the iterator, then leaves nothing open.
        if (done === positions.length - 1) await readers[Symbol.asyncDispose]();
        yield { width: output.width, height: output.height, data };
        if (wanted.yuv) spare.push(data);
        continue;
      }
      // A frame is refused only once the plainest way has failed, in which each complaint is about a known packet.
      if (status.kind === "damaged" && (method.threads > 1 || method.skips)) isCareful = true;
      else planner.recover(plan, position, status);
      break;
    }
  }
}
