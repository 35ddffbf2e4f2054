const BETA = 1.2;
const BLOCK = 30;
const ALL = 2 ** BLOCK - 1;

/**
 * The length of the longest common subsequence, by the bit-vector method of Crochemore et al. (2001).
 * It takes one block of `columns` at a time and keeps only the carries, so memory is linear.
 */
export function commonLength<Token>(rows: readonly Token[], columns: readonly Token[]): number {
  const carries = new Uint8Array(rows.length);
  const ids = new Map<Token, number>();
  for (const token of columns) if (!ids.has(token)) ids.set(token, ids.size + 1);
  const rowIds = rows.map((token) => ids.get(token) ?? 0);
  const masks = new Int32Array(ids.size + 1);
  let length = 0;
  for (let start = 0; start < columns.length; start += BLOCK) {
    const block = columns.slice(start, start + BLOCK).map((token) => ids.get(token)!);
    block.forEach((id, bit) => (masks[id]! |= 1 << bit));
    let unused = ALL;
    for (let row = 0; row < rowIds.length; row++) {
      const mask = masks[rowIds[row]!]!;
      const sum = unused + (unused & mask) + carries[row]!;
      carries[row] = sum >>> BLOCK;
      unused = (sum | (unused & ~mask)) & ALL;
    }
    for (let used = ALL & ~unused; used !== 0; used &= used - 1) length++;
    for (const id of block) masks[id] = 0;
  }
  return length;
}

/** The COCO scorer's ROUGE-L, times 100. Precision and recall each take their own best reference. */
export function rougeL<Token>(prediction: readonly Token[], references: readonly (readonly Token[])[]): number {
  // The COCO scorer reads a text without tokens as one empty token, which matches only its like.
  if (prediction.length === 0) return references.some(({ length }) => length === 0) ? 100 : 0;
  let precision = 0;
  let recall = 0;
  for (const reference of references) {
    const common = commonLength(prediction, reference);
    if (common === 0) continue;
    precision = Math.max(precision, common / prediction.length);
    recall = Math.max(recall, common / reference.length);
  }
  return precision === 0 ? 0 : (100 * (1 + BETA ** 2) * precision * recall) / (recall + BETA ** 2 * precision);
}
