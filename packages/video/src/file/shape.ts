import { tooLarge } from "../errors.js";
import { formatSize, isTooLarge, type Size } from "../image/image.js";

export interface StoredShape extends Size {
  pixelAspect: number;
}

/** With square pixels. Like a player, this keeps the rows and stretches them. */
export function squareSize({ width, height, pixelAspect }: StoredShape): Size {
  return { width: Math.max(1, Math.round(width * pixelAspect)), height };
}

export function checkShape(path: string, shape: StoredShape): void {
  const size = [shape, squareSize(shape)].find(isTooLarge);
  if (size) throw tooLarge(path, formatSize(size));
}
