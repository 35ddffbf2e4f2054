import { distinct, groupBy, invalidArgument, shuffled, type RandomKey } from "@surgkit/base/internal";
import { UNSTATED, type VideoClip } from "./clip.js";

/** Each source's weight in an epoch, by its `dataset`. With null, sources count by their size. */
export type Mix = Readonly<Record<string, number>> | "equal" | null;

interface Pool<Clip> {
  name: string;
  clips: readonly Clip[];
  /** How many of an epoch's samples are its own. */
  quota: number;
}

export function checkMix(mix: Mix, clips: readonly VideoClip[]): void {
  if (mix === null || mix === "equal") return;
  const [named, found] = [Object.keys(mix), distinct(clips.map(({ dataset }) => dataset ?? UNSTATED))];
  const odd = [...named, ...found].find((name) => !named.includes(name) || !found.includes(name));
  if (odd === undefined) return;
  const problem = named.includes(odd) ? `no clip is from ${odd}` : `${odd} has no weight`;
  throw invalidArgument(`mix: ${problem}. Give one to each of ${found.join(", ")}; 0 leaves a source out.`);
}

function poolsOf<Clip extends VideoClip>(clips: readonly Clip[], mix: Mix): Pool<Clip>[] {
  if (mix === null) return [{ name: "", clips, quota: clips.length }];
  const weightOf = (name: string): number => (mix === "equal" ? 1 : mix[name]!);
  const sources = [...groupBy(clips, ({ dataset }) => dataset ?? UNSTATED)].filter(([name]) => weightOf(name) > 0);
  if (sources.length === 0)
    throw invalidArgument("mix: it leaves a stage with no clips. Give a source a weight above 0.");
  const total = sources.reduce((sum, [name]) => sum + weightOf(name), 0);
  const quotaOf = (name: string): number => Math.max(1, Math.round((clips.length * weightOf(name)) / total));
  return sources.map(([name, own]) => ({ name, clips: own, quota: quotaOf(name) }));
}

/** An endless order of clips, in which any position can be looked up. Each of a source's clips comes once before any comes again. */
export class ClipOrder<Clip extends VideoClip> {
  /** Those that it ever gives. */
  readonly clips: Clip[];
  readonly #pools: Pool<Clip>[];
  readonly #epochLength: number;
  #latest: { epoch: number; clips: Clip[] } | undefined;

  constructor(
    clips: readonly Clip[],
    mix: Mix,
    private readonly key: RandomKey,
  ) {
    this.#pools = poolsOf(clips, mix);
    this.clips = this.#pools.flatMap((pool) => pool.clips);
    this.#epochLength = this.#pools.reduce((sum, { quota }) => sum + quota, 0);
  }

  at(position: number): Clip {
    const epoch = Math.floor(position / this.#epochLength);
    if (this.#latest?.epoch !== epoch) {
      const members = this.#pools.flatMap((pool) => this.#membersOf(pool, epoch));
      this.#latest = { epoch, clips: shuffled(members, { ...this.key, step: epoch }) };
    }
    return this.#latest.clips[position % this.#epochLength]!;
  }

  #membersOf({ name, clips, quota }: Pool<Clip>, epoch: number): Clip[] {
    const [first, end] = [epoch * quota, (epoch + 1) * quota];
    const parts: Clip[][] = [];
    for (let pass = Math.floor(first / clips.length); pass * clips.length < end; pass++) {
      const order = shuffled(clips, { ...this.key, purpose: `${this.key.purpose}/${name}`, step: pass });
      parts.push(order.slice(Math.max(0, first - pass * clips.length), end - pass * clips.length));
    }
    return parts.flat();
  }
}
