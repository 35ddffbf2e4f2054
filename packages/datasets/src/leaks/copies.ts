import type { TaskOptions } from "@surgkit/base";
import { FootageHasher, type FrameHashes } from "./hash-footage.js";
import { readEach, type Media } from "./media.js";
import { findNearHashes } from "./near-hashes.js";
import { hammingDistance, HASH_WORDS } from "./perceptual-hash.js";

export interface Copy {
  /** On the training side. */
  original: Media;
  /** Which frames are alike, in words. */
  evidence: string;
}

export interface HashedSide {
  /** Those that show something that can be compared. */
  seen: Map<Media, FrameHashes>;
  blank: Media[];
  /** Why each of the rest could not be read. */
  failures: string[];
}

export async function hashSide(all: readonly Media[], side: "train" | "test", task: TaskOptions): Promise<HashedSide> {
  const hasher = new FootageHasher();
  const { results, failures } = await readEach(all, `Looking at the ${side} side`, task, (media, signal) =>
    hasher.hash(media, side, signal),
  );
  // In the order given, so that the result does not depend on which worker was first.
  const hashed: HashedSide = { seen: new Map(), blank: [], failures };
  for (const media of all) {
    const result = results.get(media);
    if (result?.hashes.length === 0) hashed.blank.push(media);
    else if (result) hashed.seen.set(media, result);
  }
  return hashed;
}

/** All the hashes end to end, with the index in `all` of each one's owner, and where each owner's begin. */
function concatenate(all: readonly FrameHashes[]): { hashes: Int32Array; owners: Int32Array; starts: number[] } {
  const count = all.reduce((sum, { frozen }) => sum + frozen.length, 0);
  const [hashes, owners] = [new Int32Array(count * HASH_WORDS), new Int32Array(count)];
  let next = 0;
  const starts = all.map((own, owner) => {
    const start = next;
    hashes.set(own.hashes, start * HASH_WORDS);
    owners.fill(owner, start, (next += own.frozen.length));
    return start;
  });
  return { hashes, owners, starts };
}

const describeTime = ({ times }: FrameHashes, frame: number): string =>
  times ? `at ${times[frame]!.toFixed(1)} s` : "image";

/** The test files that share a frame with training. One frozen picture that both show is not enough. */
export async function findCopies(
  train: HashedSide["seen"],
  test: HashedSide["seen"],
  task: TaskOptions,
): Promise<Map<Media, Copy>> {
  const originals = [...train];
  const [known, queries] = [concatenate([...train.values()]), concatenate([...test.values()])];
  const near = await findNearHashes(known.hashes, queries.hashes, task);
  const copies = new Map<Media, Copy>();
  for (const [rank, [media, own]] of [...test].entries()) {
    const start = queries.starts[rank]!;
    const matches = [...own.frozen.keys()]
      .filter((frame) => near[start + frame]! >= 0)
      .map((frame) => {
        const match = near[start + frame]!;
        const owner = known.owners[match]!;
        const [original, theirs] = originals[owner]!;
        const theirFrame = match - known.starts[owner]!;
        const bits = hammingDistance(known.hashes, match, own.hashes, frame);
        return { frame, original, theirs, theirFrame, bits, frozen: own.frozen[frame]! && theirs.frozen[theirFrame]! };
      });
    const [best] = matches.sort((a, b) => a.bits - b.bits);
    if (!best || (matches.length === 1 && best.frozen)) continue;
    const pair = `test ${describeTime(own, best.frame)} and train ${describeTime(best.theirs, best.theirFrame)}`;
    const evidence = `${matches.length} of ${own.frozen.length} frames; ${pair} differ in ${best.bits} of ${HASH_WORDS * 32} bits`;
    copies.set(media, { original: best.original, evidence });
  }
  return copies;
}
