/** `HH:MM:SS.mmm`, as WebVTT has it. */
export function timestamp(seconds: number): string {
  const milliseconds = Math.round(1000 * seconds);
  const hours = String(Math.floor(milliseconds / 3_600_000)).padStart(2, "0");
  return hours + new Date(milliseconds % 3_600_000).toISOString().slice(13, 23);
}

/** `M:SS` or `H:MM:SS`. */
export const clock = (seconds: number): string =>
  timestamp(seconds)
    .slice(0, -4)
    .replace(/^(00:)?0?/, "");
