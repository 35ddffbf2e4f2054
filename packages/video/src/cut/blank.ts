import type { Rectangle, Size } from "../image/image.js";

const [COLUMNS, ROWS] = [32, 18];

/** Takes a grid of single pixels from each frame, which costs next to nothing. Their luma comes first. */
export const PROBE_FILTER = `scale=${COLUMNS}:${ROWS}:flags=neighbor,format=yuv420p`;
export const PROBE_BYTES = COLUMNS * ROWS * 1.5;

/** Luma runs from 16 to 235, and compression leaves a little noise. */
const [BLACK, WHITE] = [16 + 8, 235 - 8];
/** Leaves room for a burned-in clock or logo. */
const LEAST_SHARE = 0.97;

/** Makes a test of whether a probed frame is all black or all white, outside its masks. */
export function blankTest({ width, height }: Size, masks: readonly Rectangle[]): (probe: Uint8Array) => boolean {
  const points = [...Array(COLUMNS * ROWS).keys()].filter((point) => {
    const x = (((point % COLUMNS) + 0.5) * width) / COLUMNS;
    const y = ((Math.floor(point / COLUMNS) + 0.5) * height) / ROWS;
    return !masks.some((mask) => x >= mask.x && x <= mask.x + mask.width && y >= mask.y && y <= mask.y + mask.height);
  });
  return (probe) => {
    let [black, white] = [0, 0];
    for (const point of points) {
      if (probe[point]! <= BLACK) black++;
      else if (probe[point]! >= WHITE) white++;
    }
    return Math.max(black, white) >= LEAST_SHARE * points.length;
  };
}
