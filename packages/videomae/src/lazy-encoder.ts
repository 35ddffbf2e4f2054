import { digestJson, distinct } from "@surgkit/base/internal";
import type { Encoder } from "@surgkit/features";
import { onFirstUse } from "@surgkit/features/internal";
import { cachedForFiles } from "@surgkit/video/internal";
import { openSource } from "./checkpoint/open.js";
import { encoderOf, VERSION } from "./encoder.js";
import { loadModel } from "./loaded-model.js";
import type { LoadOptions } from "./videomae.js";

/** What `loadVideoMae` and then `encoder()` give, except that the weights are loaded only once there is something to encode. */
export async function loadVideoMaeEncoder(options: LoadOptions): Promise<Encoder & Disposable> {
  const [source, { engine }] = [await openSource(options), options];
  const lazy = onFirstUse(async (signal) => {
    const model = await loadModel(source, {}, { engine, signal });
    return { model, encoder: encoderOf(model, 1), [Symbol.dispose]: () => model.network.dispose() };
  });
  // Its id hashes the weights as they are in memory, so it is remembered.
  const about = [
    VERSION,
    source.config,
    source.record.sampling,
    engine.name,
    engine.version,
    engine.device,
    engine.dtype,
  ];
  const paths = distinct([...source.entries.values()].map(({ path }) => path));
  const known = await cachedForFiles(`videomae ${digestJson(about)}`, paths, () =>
    lazy.use(options.signal, ({ encoder: { id, frames }, model: { frameSeconds } }) =>
      Promise.resolve({ id, frames, frameSeconds }),
    ),
  );
  return {
    ...known,
    encode: (frames, task) => lazy.use(task.signal, ({ encoder }) => encoder.encode(frames, task)),
    [Symbol.dispose]: () => lazy[Symbol.dispose](),
  };
}
