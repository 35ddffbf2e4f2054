/** How far a long job has come. `total` is absent while it is unknown. */
export interface Progress {
  stage: string;
  done: number;
  total?: number;
  unit?: "bytes" | "frames" | "tokens" | "steps" | "files" | "operations" | "clips" | "questions";
  /** A few words on how it is going, such as the current loss. */
  detail?: string;
  /** Where the job can tell better than the pace of `done` does. */
  secondsLeft?: number;
}

/** What every long job accepts. An aborted job rejects with the signal's reason. */
export interface TaskOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}
