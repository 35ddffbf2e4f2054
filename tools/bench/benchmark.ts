/** One figure beside its peer's. Lower is better, so a rate is given as time per item. */
export interface BenchCase {
  name: string;
  ours: number;
  /** The peer's figure, or an absolute limit. */
  peer: number;
  unit: string;
  /** The least acceptable `peer / ours`. */
  target: number;
}

export interface BenchResult {
  cases: BenchCase[];
  skipped: { name: string; reason: string }[];
}

/** Sets up whatever it needs. Only the result goes to standard output. */
export type Benchmark = () => Promise<BenchResult>;
