import type { RgbImage, Size } from "@surgkit/video";
import { edgesOf, MeanEdges, type Edges } from "./edges.js";
import { textInFrame, textInMean, textInOnlyFrame, textInPair } from "./judge.js";
import { belongTogether, Tally, type Sighting } from "./sightings.js";

export interface Look {
  /** Frames are shrunk until their shorter side is no longer than this. */
  side: number;
  /** For footage with so few frames a second that text may be in only one. */
  singly: boolean;
}

const FEWEST_FOR_MEAN = 8;

/** Frames of one size in a row. It keeps only the latest, and their sum. */
class Run {
  readonly #tally = new Tally();
  readonly #mean = new MeanEdges();
  #latest: Edges | undefined;
  #count = 0;

  constructor(
    readonly size: Size,
    private readonly first: number,
    private readonly look: Look,
  ) {}

  get #shrink(): number {
    return Math.ceil(Math.min(this.size.width, this.size.height) / this.look.side);
  }

  add(frame: RgbImage): void {
    const [edges, rank] = [edgesOf(frame, this.#shrink), this.first + this.#count++];
    if (this.#latest) this.#tally.add(textInPair(this.#latest, edges), rank - 1, rank);
    if (this.look.singly) this.#tally.add(textInFrame(edges), rank, rank);
    this.#mean.add(edges);
    this.#latest = edges;
  }

  /** As they lie on a picture of another size. */
  sightingsOn(size: Size): Sighting[] {
    const [overall, latest, count, first] = [new Tally(), this.#latest!, this.#count, this.first];
    if (count === 1) overall.add(textInOnlyFrame(latest), first, first);
    if (count >= FEWEST_FOR_MEAN) overall.add(textInMean(this.#mean.edges, count, latest), first, first + count - 1);
    const timed = this.#tally.sightings;
    // The mean tells where text is, but not when.
    const untimed = overall.sightings.map((sighting) => {
      const same = timed.filter((other) => belongTogether(other, sighting));
      return same[0] ? { ...sighting, first: same[0].first, last: same[0].last } : sighting;
    });
    const [across, down] = [
      (this.#shrink * size.width) / this.size.width,
      (this.#shrink * size.height) / this.size.height,
    ];
    return [...timed, ...untimed].map(({ left, right, top, bottom, ...seen }) => ({
      left: Math.max(0, Math.floor(left * across)),
      right: Math.min(size.width, Math.ceil((right + 1) * across)) - 1,
      top: Math.max(0, Math.floor(top * down)),
      bottom: Math.min(size.height, Math.ceil((bottom + 1) * down)) - 1,
      ...seen,
    }));
  }
}

/** The text in these frames, inside a picture of `size`. Its moments are the frames' ranks. */
export async function sightText(frames: AsyncIterable<RgbImage>, size: Size, look: Look): Promise<Sighting[]> {
  const sightings: Sighting[] = [];
  let [run, rank] = [undefined as Run | undefined, 0];
  for await (const frame of frames) {
    const { width, height } = frame;
    if (run?.size.width !== width || run.size.height !== height) {
      sightings.push(...(run?.sightingsOn(size) ?? []));
      run = new Run({ width, height }, rank, look);
    }
    run.add(frame);
    rank++;
  }
  return [...sightings, ...(run?.sightingsOn(size) ?? [])];
}
