// Turns a head's or a network's probabilities into those of the chain of phases.
import { z } from "zod";
import { decode } from "../decode/decode.js";
import { orderSchema } from "../decode/order.js";
import { LEAST_PROBABILITY } from "./calibration.js";

export const decodingSchema = z.object({
  /** How much a second counts, as a share of one observation. Errors come in runs, so it is often far below 1. */
  weight: z.number().positive(),
  /** One chain of all the classes or, where several may hold, one of absence and presence for each. */
  orders: z.array(orderSchema),
  /** Probabilities are divided by these to give likelihoods. For a head, they are the classes' shares of the training steps. */
  priors: z.array(z.number().positive().lt(1)).optional(),
});
export type Decoding = z.infer<typeof decodingSchema>;

/** Both are [steps, classes]. */
export function applyDecoding(
  { weight, orders, priors }: Decoding,
  probabilities: Float32Array,
  { times, every }: { times: Float64Array; every: number },
  { multiLabel, causal }: { multiLabel: boolean; causal: boolean },
): Float32Array {
  const classes = multiLabel ? orders.length : orders[0]!.length;
  // A step after a gap is a fresh observation.
  const powers = times.map((time, step) => Math.min(1, weight * (step === 0 ? every : time - times[step - 1]!)));
  const likelihood = (step: number, probability: number, prior = 1): number =>
    ((Math.max(0, probability) + LEAST_PROBABILITY) / prior) ** powers[step]!;
  if (!multiLabel) {
    const evidence = new Float64Array(probabilities.length);
    for (let i = 0; i < evidence.length; i++)
      evidence[i] = likelihood(Math.floor(i / classes), probabilities[i]!, priors?.[i % classes]);
    return decode(orders[0]!, times, evidence, causal);
  }
  const [decoded, evidence] = [new Float32Array(probabilities.length), new Float64Array(2 * times.length)];
  for (const [own, order] of orders.entries()) {
    const prior = priors?.[own] ?? 0.5;
    for (let step = 0; step < times.length; step++) {
      evidence[2 * step] = likelihood(step, 1 - probabilities[step * classes + own]!, 1 - prior);
      evidence[2 * step + 1] = likelihood(step, probabilities[step * classes + own]!, prior);
    }
    const pairs = decode(order, times, evidence, causal);
    for (let step = 0; step < times.length; step++) decoded[step * classes + own] = pairs[2 * step + 1]!;
  }
  return decoded;
}
