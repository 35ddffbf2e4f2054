// TensorFlow has no fused attention. Scores are made one block at a time, so that they stay in cache and memory does
// not grow with the square of the length; the backward pass makes them again.
// Axes: H key heads of the whole batch, R rows (the queries of every head that shares a key head), K keys, D width.
import type { Differentiated } from "../tape.js";
import { concatenated, keepingOnly, upload, type Value } from "../value.js";
import { softmaxOfScores } from "./fast-softmax.js";
import { softmaxGradient } from "./reductions.js";

const SCORES_PER_BLOCK = 2 ** 21;
/** Fewer rows than this make a product slow, however many keys there are. */
const LEAST_ROWS = 128;
/** Its exponential is exactly zero. */
const HIDDEN = 1e30;

type Span = readonly [start: number, end: number];

/** There is always one, so that an empty tensor takes the same path. */
function spans(total: number, most: number): Span[] {
  const count = Math.max(1, Math.ceil(total / most));
  const edge = (i: number): number => Math.ceil((i * total) / count);
  return Array.from({ length: count }, (_, i) => [edge(i), edge(i + 1)]);
}

/** [rows, K], to add to the scores. The last query sees every key. */
function causalMask([start, end]: Span, queries: number, keys: number): Value {
  const lastSeen = new Float32Array(end - start).map((_, i) => ((start + i) % queries) + keys - queries);
  const positions = new Float32Array(keys).map((_, key) => key);
  return keepingOnly(() =>
    upload(lastSeen, [end - start, 1])
      .sub(upload(positions))
      .map("Minimum", 0)
      .mul(HIDDEN),
  );
}

interface Block {
  /** Already scaled. */
  query: Value;
  key: Value;
  value: Value;
  probabilities: Value;
  /** This block's part of another tensor that has the queries' shape. */
  rowsOf: (x: Value) => Value;
}

/** What a block gives: one result per row, [h, r, D], then any that are per key, [h, K, D], and add up over rows. */
type Visit = (block: Block) => Value[];

/** Returns the whole of each result of `visit`, in the shape of the query or of the key. */
function overBlocks(query: Value, key: Value, value: Value, causal: boolean, visit: Visit): Value[] {
  const [batch, queryHeads, queries, width] = query.shape as [number, number, number, number];
  const [, keyHeads, keys] = key.shape as [number, number, number, number];
  const [heads, rows] = [batch * keyHeads, (queryHeads / keyHeads) * queries];
  const rowsPerBlock = Math.max(LEAST_ROWS, Math.floor(SCORES_PER_BLOCK / keys));
  const headsPerBlock = Math.max(1, Math.floor(rowsPerBlock / rows));

  const visitRows = (rowSpan: Span): Value[] => {
    const mask = causal && queries > 1 ? causalMask(rowSpan, queries, keys) : undefined;
    const results = spans(heads, headsPerBlock).map((headSpan) =>
      keepingOnly(() => {
        const headsOf = (x: Value, tokens: number): Value => x.reshape([heads, tokens, width]).slice(0, ...headSpan);
        const rowsOf = (x: Value): Value => headsOf(x, rows).slice(1, ...rowSpan);
        const block = { query: rowsOf(query).mul(width ** -0.5), key: headsOf(key, keys), value: headsOf(value, keys) };
        const probabilities = keepingOnly(() => {
          const scores = block.query.matmul(block.key, { transposeRight: true });
          return softmaxOfScores(mask ? scores.add(mask) : scores);
        });
        return visit({ ...block, probabilities, rowsOf });
      }),
    );
    const partsOf = (i: number): Value[] => results.map((result) => result[i]!);
    return results[0]!.map((_, i) => concatenated(partsOf(i), 0));
  };

  const perRow: Value[] = [];
  let perKey: Value[] = [];
  try {
    for (const rowSpan of spans(rows, rowsPerBlock)) {
      const ofTheseRows = keepingOnly(() => {
        const [ofRows, ...ofKeys] = visitRows(rowSpan);
        const sums = ofKeys.map((part, i) => perKey[i]?.add(part) ?? part);
        // Held by hand, so that each running sum is freed when the next replaces it.
        for (const sum of perKey) sum.release();
        perKey = sums.map((sum) => sum.retain());
        return ofRows!;
      });
      perRow.push(ofTheseRows);
    }
    return keepingOnly(() => [
      concatenated(perRow, 1).reshape(query.shape),
      ...perKey.map((sum) => sum.reshape(key.shape)),
    ]);
  } finally {
    for (const sum of perKey) sum.release();
  }
}

export function attention(query: Value, key: Value, value: Value, causal: boolean): Differentiated {
  const inputs = [query, key, value] as const;
  const [attended] = overBlocks(...inputs, causal, (block) => [block.probabilities.matmul(block.value)]);
  return {
    value: attended!,
    reads: [inputs, inputs, inputs],
    gradients: (upstream) =>
      overBlocks(...inputs, causal, (block) => {
        const ofAttended = block.rowsOf(upstream);
        const ofProbabilities = ofAttended.matmul(block.value, { transposeRight: true });
        const ofScores = softmaxGradient(block.probabilities, ofProbabilities, -1);
        return [
          ofScores.matmul(block.key).mul(query.shape[3]! ** -0.5),
          ofScores.matmul(block.query, { transposeLeft: true }),
          block.probabilities.matmul(ofAttended, { transposeLeft: true }),
        ];
      }).map((gradient) => () => gradient),
  };
}
