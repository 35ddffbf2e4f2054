import { SurgkitError } from "@surgkit/base";
import { checkInteger, invalidArgument } from "@surgkit/base/internal";
import { isTracked } from "./gradients.js";
import { unscoped } from "./scope.js";
import { expectShape } from "./shape.js";
import { checkAlike, type Tensor } from "./tensor.js";

const TOKEN_AXIS = 2;

/** The keys and values that one attention layer has seen, in buffers that are allocated once. For inference only. */
export class KvCache implements Disposable {
  #buffers: Tensor[] | undefined;
  #length = 0;

  /** `capacity` is in tokens. */
  constructor(readonly capacity: number) {
    checkInteger("KvCache: capacity", capacity, 1);
  }

  get length(): number {
    return this.#length;
  }

  /** Adds [batch, heads, tokens, width] keys and values, and returns all of them so far. */
  append(key: Tensor, value: Tensor): { keys: Tensor; values: Tensor } {
    if (isTracked(key) || isTracked(value)) throw invalidArgument("KvCache: gradients cannot flow through a cache.");
    if (key.shape.length !== 4) throw invalidArgument("KvCache: keys must be [batch, heads, tokens, width].");
    const tokens = key.shape[TOKEN_AXIS]!;
    if (this.#length + tokens > this.capacity) {
      const message = `KvCache: ${this.#length + tokens} tokens exceed its capacity of ${this.capacity}.`;
      throw new SurgkitError("CONTEXT_EXCEEDED", message);
    }
    const fresh = [key, value];
    const buffers = (this.#buffers ??= unscoped(() =>
      fresh.map(() => key.engine.zeros(key.shape.with(TOKEN_AXIS, this.capacity), key.dtype)),
    ));
    checkAlike("KvCache", buffers[0]!, fresh);
    for (const { shape } of fresh)
      expectShape("KvCache", "each entry", shape, buffers[0]!.shape.with(TOKEN_AXIS, tokens));

    fresh.forEach((entries, i) => {
      using buffer = buffers[i]!;
      const written = key.engine.backend.write(buffer.handle, TOKEN_AXIS, this.#length, entries.handle);
      buffers[i] = unscoped(() => buffer.derive(written));
    });
    this.#length += tokens;
    return {
      keys: buffers[0]!.slice(TOKEN_AXIS, 0, this.#length),
      values: buffers[1]!.slice(TOKEN_AXIS, 0, this.#length),
    };
  }

  /** @internal Lets `step` write one token's key and value into the buffers. If it gives undefined, it has not. */
  appendInPlace<T>(step: (buffers: readonly Tensor[], position: number) => T | undefined): T | undefined {
    const result = this.#buffers && this.#length < this.capacity ? step(this.#buffers, this.#length) : undefined;
    if (result !== undefined) this.#length++;
    return result;
  }

  dispose(): void {
    for (const buffer of this.#buffers ?? []) buffer.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
