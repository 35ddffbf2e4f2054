/** How far a long job has come. `total` is absent while it is unknown. */
export interface Progress {
  stage: string;
  done: number;
  total?: number;
  unit?: "bytes" | "frames" | "tokens" | "steps" | "files" | "operations" | "clips" | "questions";
}

/** What every long job accepts. An aborted job rejects with the signal's reason. */
export interface TaskOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

export function formatBytes(bytes: number): string {
  return bytes < 1e9 ? `${Math.ceil(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}
