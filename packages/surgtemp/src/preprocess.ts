import type { ResizeOptions, Size } from "@surgkit/video";

/** How a model's own processor turns a frame into pixels. */
export interface Preprocessing {
  /** Frames are stretched to this square. */
  size: number;
  /** SmolVLM first scales the longest edge to this. */
  longestEdge?: number;
  filter: "bicubic" | "lanczos";
  mean: readonly number[];
  deviation: readonly number[];
}

/** The other edge is rounded down, then up to an even number. */
function withLongestEdge({ width, height }: Size, edge: number): Size {
  const even = (size: number): number => Math.max(1, Math.ceil(Math.floor(size) / 2) * 2);
  const aspect = width / height;
  return width >= height ? { width: edge, height: even(edge / aspect) } : { width: even(edge * aspect), height: edge };
}

/** The resizings that make a frame of this size the model's square. */
export function resizesOf({ size, longestEdge, filter }: Preprocessing): (frame: Size) => ResizeOptions[] {
  return (frame) => [
    ...(longestEdge ? [{ ...withLongestEdge(frame, longestEdge), filter }] : []),
    { width: size, height: size, filter },
  ];
}
