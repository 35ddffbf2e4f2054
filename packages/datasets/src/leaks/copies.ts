import { availableParallelism } from "node:os";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { inParallel } from "@surgkit/base/internal";
import { Watcher, type Looks } from "./hash-footage.js";
import { findNear } from "./near-hashes.js";
import { distance, WORDS } from "./perceptual-hash.js";
import type { Place } from "./samples.js";

export interface Copy {
  /** On the training side. */
  original: Place;
  /** Which frames are alike, in words. */
  evidence: string;
}

export interface Viewing {
  /** The places that showed something that can be compared. */
  seen: Map<Place, Looks>;
  blank: Place[];
  /** Why each of the rest could not be read. */
  failures: string[];
}

/** Decodes each place that exists. One that cannot be read is reported, and does not end the audit. */
export async function view(places: readonly Place[], side: "train" | "test", task: TaskOptions): Promise<Viewing> {
  const [watcher, results] = [new Watcher(), new Map<Place, Looks | string>()];
  await inParallel(places.values(), { jobs: availableParallelism(), signal: task.signal }, async (place, signal) => {
    const result = await watcher.looksOf(place, side, signal).catch((error: unknown) => {
      if (error instanceof SurgkitError && !error.code.startsWith("SETUP")) return error.message;
      throw error;
    });
    results.set(place, result);
    task.onProgress?.({
      stage: `Looking at the ${side} side`,
      done: results.size,
      total: places.length,
      unit: "files",
    });
  });
  // In the order given, so that the result does not depend on which worker was first.
  const viewing: Viewing = { seen: new Map(), blank: [], failures: [] };
  for (const place of places) {
    const result = results.get(place)!;
    if (typeof result === "string") viewing.failures.push(result);
    else if (result.held.length === 0) viewing.blank.push(place);
    else viewing.seen.set(place, result);
  }
  return viewing;
}

/** All the looks end to end, with the rank of each one's owner and where each owner's begin. */
function joined(all: readonly Looks[]): { hashes: Int32Array; owners: Int32Array; starts: number[] } {
  const count = all.reduce((sum, { held }) => sum + held.length, 0);
  const [hashes, owners] = [new Int32Array(count * WORDS), new Int32Array(count)];
  let next = 0;
  const starts = all.map((looks, owner) => {
    const start = next;
    hashes.set(looks.hashes, start * WORDS);
    owners.fill(owner, start, (next += looks.held.length));
    return start;
  });
  return { hashes, owners, starts };
}

const moment = ({ times }: Looks, look: number): string => (times ? `at ${times[look]!.toFixed(1)} s` : "image");

/** The test places that share a frame with training. One picture that both merely hold for a while is not enough. */
export async function findCopies(
  train: Viewing["seen"],
  test: Viewing["seen"],
  task: TaskOptions,
): Promise<Map<Place, Copy>> {
  const originals = [...train];
  const [known, queries] = [joined([...train.values()]), joined([...test.values()])];
  const near = await findNear(known.hashes, queries.hashes, task);
  const copies = new Map<Place, Copy>();
  for (const [rank, [place, looks]] of [...test].entries()) {
    const start = queries.starts[rank]!;
    const matches = [...looks.held.keys()]
      .filter((look) => near[start + look]! >= 0)
      .map((look) => {
        const match = near[start + look]!;
        const owner = known.owners[match]!;
        const [original, theirs] = originals[owner]!;
        const twin = match - known.starts[owner]!;
        const bits = distance(known.hashes, match, looks.hashes, look);
        return { look, original, theirs, twin, bits, held: looks.held[look]! && theirs.held[twin]! };
      });
    const [best] = matches.sort((a, b) => a.bits - b.bits);
    if (!best || (matches.length === 1 && best.held)) continue;
    const pair = `test ${moment(looks, best.look)} and train ${moment(best.theirs, best.twin)}`;
    const evidence = `${matches.length} of ${looks.held.length} frames; ${pair} differ in ${best.bits} of ${WORDS * 32} bits`;
    copies.set(place, { original: best.original, evidence });
  }
  return copies;
}
