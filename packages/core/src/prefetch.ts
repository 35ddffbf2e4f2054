export function disposeBatch(batch: unknown): void {
  (batch as Partial<Disposable> | null | undefined)?.[Symbol.dispose]?.();
}

/** Yields `load` of each item in order, with up to `ahead` more under way. What is never yielded is disposed of. */
export async function* prefetched<Item, Batch>(
  items: Iterable<Item>,
  load: (item: Item, signal: AbortSignal) => Promise<Batch> | Batch,
  ahead: number,
  outer?: AbortSignal,
): AsyncGenerator<Batch, void> {
  const stopped = new AbortController();
  const signal = outer ? AbortSignal.any([outer, stopped.signal]) : stopped.signal;
  const pending: Promise<Batch>[] = [];
  try {
    for (const item of items) {
      const loading = Promise.resolve().then(() => load(item, signal));
      // A failure is reported in its turn, after the batches before it have been used.
      loading.catch(() => undefined);
      if (pending.push(loading) > ahead) yield await pending.shift()!;
    }
    while (pending.length > 0) yield await pending.shift()!;
  } finally {
    stopped.abort();
    for (const result of await Promise.allSettled(pending)) {
      if (result.status === "fulfilled") disposeBatch(result.value);
    }
  }
}
