import type { Encoder } from "@surgkit/features";
import { loadNamedEncoder } from "@surgkit/study/encoders";
import { startEngine, type ComputeOptions } from "./engines.js";

/**
 * An encoder by name: SigLIP, DINOv2, a ViT or a VideoMAE, as a name on the Hub, a folder or a `.pth` file, or a `.js` or
 * `.mjs` module whose default export is an `Encoder`, which is run. The default is SigLIP 2. Weights are loaded when the
 * first frame is encoded.
 */
export function loadEncoder(name?: string, options: ComputeOptions = {}): Promise<Encoder & Disposable> {
  return loadNamedEncoder(name, { ...options, engine: () => startEngine(options) });
}
