/** One figure beside its peer's. Lower is better, so a rate is given as time per item. */
export interface BenchCase {
  name: string;
  ours: number;
  /** The peer's figure, or an absolute limit. */
  peer: number;
  unit: string;
  /** The least acceptable `peer / ours`, or 0 for a figure that is only reported. */
  target: number;
}

export interface BenchResult {
  cases: BenchCase[];
  skipped: { name: string; reason: string }[];
}

/** Sets up whatever it needs. Only the result goes to standard output. */
export type Benchmark = () => Promise<BenchResult>;

/** Several jobs' results as one, with each job's name before those of its cases. */
export function joinResults(jobs: Record<string, BenchResult>): BenchResult {
  const rows = <Row extends { name: string }>(pick: (result: BenchResult) => Row[]): Row[] =>
    Object.entries(jobs).flatMap(([job, result]) =>
      pick(result).map((row) => ({ ...row, name: `${job} ${row.name}`.trim() })),
    );
  return { cases: rows(({ cases }) => cases), skipped: rows(({ skipped }) => skipped) };
}
