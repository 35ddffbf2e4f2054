import { checkInteger, invalidArgument } from "@surgkit/base/internal";

/** How many tokens the memory pyramid has (equation 19), for frames of `rows` by `columns` patches. */
export function memoryTokenCount(size: { frames: number; rows: number; columns: number; topK: number }): number {
  const { frames, rows, columns, topK } = size;
  for (const [name, value] of Object.entries({ frames, rows, columns, topK })) checkInteger(name, value, 1);
  const count = Math.min(topK, frames) * rows * (columns + 1) + 2 * frames - 1;
  if (Number.isSafeInteger(count)) return count;
  throw invalidArgument(`${frames} frames of ${rows} x ${columns} patches make too many tokens to count.`);
}

export function visualSizes(shape: readonly number[]): Record<"frames" | "rows" | "columns" | "width", number> {
  const [frames, rows, columns, width] = shape;
  if (shape.length === 4 && frames && rows && columns && width) return { frames, rows, columns, width };
  throw invalidArgument(
    `visual must have the shape [frames, rows, columns, width], none of them 0, not [${shape.join(", ")}].`,
  );
}
