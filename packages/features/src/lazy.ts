import { SurgkitError } from "@surgkit/base";
import { Queue } from "@surgkit/base/internal";

export interface Lazy<Model> extends Disposable {
  /** Runs `work` once the model is loaded and free. */
  use<T>(signal: AbortSignal | undefined, work: (model: Model) => Promise<T>): Promise<T>;
}

/** A model that is loaded when it is first needed, so that a job whose results are all in the store loads none. */
export function onFirstUse<Model extends Disposable>(load: (signal?: AbortSignal) => Promise<Model>): Lazy<Model> {
  const queue = new Queue();
  let [model, isDisposed] = [undefined as Model | undefined, false];
  function checkAlive(): void {
    if (!isDisposed) return;
    model?.[Symbol.dispose]();
    throw new SurgkitError("DISPOSED", "An encoder was used after it was disposed of. Load it again.");
  }
  return {
    use: (signal, work) =>
      queue.run(signal, async () => {
        checkAlive();
        model ??= await load(signal);
        checkAlive();
        return work(model);
      }),
    [Symbol.dispose]() {
      isDisposed = true;
      model?.[Symbol.dispose]();
    },
  };
}
