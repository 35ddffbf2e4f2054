export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

/** The milliseconds that each of `runs` calls takes, after `warmUps` calls that are not timed. */
export function timeRuns(work: () => unknown, { warmUps, runs }: { warmUps: number; runs: number }): number[] {
  for (let i = 0; i < warmUps; i++) work();
  return Array.from({ length: runs }, () => {
    const start = performance.now();
    work();
    return performance.now() - start;
  });
}

export async function seconds(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}
