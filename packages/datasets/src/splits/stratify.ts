// Iterative stratification (Sechidis et al., 2011) places rare classes first. Here it places groups, and seeded swaps
// then lower the same cost: the chi-squared distance of each class's shares from the ratios, plus a price for absence.
import { randomUniform, shuffled } from "@surgkit/base/internal";
import type { Group } from "./groups.js";

/** Above the cost of a lopsided share, so that a side gets a class before it gets the right amount of it. */
const ABSENCE_COST = 8;
const SWAPS_PER_GROUP = 10;
const LEAST_SWAPS = 2000;

interface Item {
  group: Group;
  size: number;
  /** Its fraction of each class that it holds. */
  shares: { id: number; share: number }[];
  side: Side;
}

class Side {
  size = 0;
  readonly #shares: Float64Array;
  readonly #groupCounts: Int32Array;

  constructor(
    readonly ratio: number,
    readonly quota: number,
    private readonly absenceCost: number,
    classes: number,
  ) {
    [this.#shares, this.#groupCounts] = [new Float64Array(classes), new Int32Array(classes)];
  }

  get room(): number {
    return this.quota - this.size;
  }

  /** What adding (1) or removing (-1) an item would do to the cost. */
  costOf({ shares }: Omit<Item, "side">, sign: 1 | -1): number {
    let cost = 0;
    for (const { id, share } of shares) {
      cost += (sign * share * (2 * (this.#shares[id]! - this.ratio) + sign * share)) / this.ratio;
      if (this.#groupCounts[id] === (sign > 0 ? 0 : 1)) cost -= sign * this.absenceCost;
    }
    return cost;
  }

  tally({ shares, size }: Omit<Item, "side">, sign: 1 | -1): void {
    this.size += sign * size;
    for (const { id, share } of shares) {
      this.#shares[id]! += sign * share;
      this.#groupCounts[id]! += sign;
    }
  }
}

/** Whole numbers of operations by largest remainder, and at least one for each side. */
function quotasFor(ratios: readonly number[], total: number): number[] {
  const quotas = ratios.map((ratio) => Math.max(1, Math.floor(ratio * total)));
  for (let left = total - quotas.reduce((a, b) => a + b); left !== 0; left -= Math.sign(left)) {
    const need = quotas.map((quota, i) => (left < 0 && quota === 1 ? -Infinity : left * (ratios[i]! * total - quota)));
    quotas[need.indexOf(Math.max(...need))]! += Math.sign(left);
  }
  return quotas;
}

/** In the order of placing: large groups, which would not fit later, then those with the rarest classes. */
function prepare(groups: readonly Group[], seed: number): { items: Omit<Item, "side">[]; classes: number } {
  const classes = new Map<string, { id: number; total: number; groupCount: number }>();
  for (const [name, count] of groups.flatMap(({ counts }) => [...counts])) {
    const { id = classes.size, total = 0, groupCount = 0 } = classes.get(name) ?? {};
    classes.set(name, { id, total: total + count, groupCount: groupCount + 1 });
  }
  const items = shuffled(groups, { seed, purpose: "split order" }).map((group) => {
    const present = [...group.counts].map(([name, count]) => ({ ...classes.get(name)!, count }));
    const rarity = present.reduce((least, { groupCount }) => Math.min(least, groupCount), groups.length + 1);
    const shares = present.map(({ id, count, total }) => ({ id, share: count / total }));
    return { group, size: group.operations.length, shares, rarity };
  });
  return { items: items.sort((a, b) => b.size - a.size || a.rarity - b.rarity), classes: classes.size };
}

function place(items: readonly Omit<Item, "side">[], sides: readonly Side[]): Item[] {
  return items.map((item, placed) => {
    const empty = sides.filter(({ size }) => size === 0);
    const open = empty.length >= items.length - placed ? empty : sides;
    const [fit] = open
      .filter(({ room }) => room >= item.size)
      .map((side) => ({ side, cost: side.costOf(item, 1) }))
      .sort((a, b) => a.cost - b.cost);
    const side = fit?.side ?? open.toSorted((a, b) => b.room - a.room)[0]!;
    side.tally(item, 1);
    return { ...item, side };
  });
}

/** Returns the change in cost. */
function move(item: Item, to: Side): number {
  const cost = item.side.costOf(item, -1) + to.costOf(item, 1);
  item.side.tally(item, -1);
  to.tally(item, 1);
  item.side = to;
  return cost;
}

function improve(items: readonly Item[], seed: number): void {
  const tries = Math.max(LEAST_SWAPS, SWAPS_PER_GROUP * items.length);
  const draws = randomUniform({ seed, purpose: "split swaps" }, 2 * tries);
  for (let i = 0; i < draws.length; i += 2) {
    const [a, b] = [items[Math.floor(draws[i]! * items.length)]!, items[Math.floor(draws[i + 1]! * items.length)]!];
    const [first, second] = [a.side, b.side];
    if (first === second) continue;
    const misfit = (shift: number): number => Math.abs(first.room + shift) + Math.abs(second.room - shift);
    const worsening = misfit(a.size - b.size) - misfit(0);
    if (worsening > 0 || move(a, second) + move(b, first) < -1e-12 || worsening < 0) continue;
    move(a, first);
    move(b, second);
  }
}

/** Assigns groups to sides in proportion to `weights`. Each side gets one at least, and earlier sides win a scarce class. */
export function stratify(groups: readonly Group[], weights: readonly number[], seed: number): Group[][] {
  const { items, classes } = prepare(groups, seed);
  const sum = weights.reduce((a, b) => a + b);
  const ratios = weights.map((weight) => weight / sum);
  const operations = items.reduce((total, { size }) => total + size, 0);
  const sides = quotasFor(ratios, operations).map(
    (quota, i) => new Side(ratios[i]!, quota, ABSENCE_COST * (2 - i / ratios.length), classes),
  );
  const placed = place(items, sides);
  improve(placed, seed);
  return sides.map((side) => placed.filter((item) => item.side === side).map(({ group }) => group));
}
