import { randomUniform, type RandomKey } from "@surgkit/base/internal";
import { randomLcg } from "d3-random";

/** Gives numbers from 0 up to 1. */
export type Random = () => number;

/** An endless stream that depends on `key` alone. */
export const randomStream = (key: RandomKey): Random => randomLcg(randomUniform(key, 1)[0]);

export const below = (random: Random, count: number): number => Math.floor(random() * count);

export const between = (random: Random, low: number, high: number): number => low + random() * (high - low);

export const oneOf = <T>(random: Random, items: readonly T[]): T => items[below(random, items.length)]!;
