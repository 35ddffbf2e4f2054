// Reads what torch.save pickles, as inert data. Nothing that a pickle names is looked up or called.

/** A class or function, by name. */
export class Global {
  constructor(readonly name: string) {}
}

/** A call that Python would have made, or a reference to a storage, whose callee is undefined. */
export class Call {
  /** What was then put into the result, as into an OrderedDict. */
  readonly items = new Map<unknown, unknown>();

  constructor(
    readonly callee: unknown,
    readonly args: unknown,
  ) {}
}

export const itemsOf = (value: unknown): Map<unknown, unknown> | undefined =>
  value instanceof Call ? value.items : value instanceof Map ? value : undefined;

/** Tuples become arrays, and dicts maps. Throws on anything that is not in protocols 2 to 4, as torch.save uses them. */
export function unpickle(bytes: Buffer): unknown {
  let at = 0;
  let stack: unknown[] = [];
  const [below, memo]: [unknown[][], Map<number, unknown>] = [[], new Map<number, unknown>()];
  const take = (count: number): Buffer => {
    if (count < 0 || at + count > bytes.length) throw new RangeError("it ends early");
    return bytes.subarray(at, (at += count));
  };
  const whole = (size: number): number => take(size).readUIntLE(0, size);
  const line = (): string =>
    take(bytes.indexOf("\n", at) - at + 1)
      .toString("utf8")
      .trimEnd();
  const pop = (count: number): unknown[] => stack.splice(stack.length - count);
  const marked = (): unknown[] => {
    const items = stack;
    stack = below.pop() ?? [];
    return items;
  };
  const setItems = (pairs: unknown[]): void => {
    for (let i = 0; i < pairs.length; i += 2) itemsOf(stack.at(-1))?.set(pairs[i], pairs[i + 1]);
  };
  const append = (items: unknown[]): void => {
    const list = stack.at(-1);
    if (Array.isArray(list)) for (const item of items) list.push(item);
  };
  const long = (value: Buffer): number => (value.length > 6 ? NaN : value.length && value.readIntLE(0, value.length));
  const call = (): Call => new Call(...(pop(2) as [unknown, unknown]));

  // prettier-ignore
  const values: Record<string, () => unknown> = {
    N: () => null, "\x88": () => true, "\x89": () => false,
    K: () => whole(1), M: () => whole(2), J: () => take(4).readInt32LE(), "\x8a": () => long(take(whole(1))),
    G: () => take(8).readDoubleBE(),
    X: () => take(whole(4)).toString(), T: () => take(whole(4)).toString(),
    "\x8c": () => take(whole(1)).toString(), U: () => take(whole(1)).toString(),
    B: () => take(whole(4)), C: () => take(whole(1)),
    ")": () => [], "]": () => [], "\x8f": () => [], "}": () => new Map(),
    t: marked, "\x91": marked, "\x85": () => pop(1), "\x86": () => pop(2), "\x87": () => pop(3),
    h: () => memo.get(whole(1)), j: () => memo.get(whole(4)),
    c: () => new Global(`${line()}.${line()}`),
    "\x93": () => new Global(pop(2).filter((name) => typeof name === "string").join(".")),
    R: call, "\x81": call, Q: () => new Call(undefined, stack.pop()),
  };
  // prettier-ignore
  const effects: Record<string, () => unknown> = {
    "\x80": () => take(1), "\x95": () => take(8), b: () => stack.pop(),
    "(": () => (below.push(stack), (stack = [])),
    q: () => memo.set(whole(1), stack.at(-1)), r: () => memo.set(whole(4), stack.at(-1)),
    "\x94": () => memo.set(memo.size, stack.at(-1)),
    s: () => setItems(pop(2)), u: () => setItems(marked()),
    a: () => append(pop(1)), e: () => append(marked()), "\x90": () => append(marked()),
  };
  for (;;) {
    const code = String.fromCharCode(whole(1));
    if (code === ".") return stack.pop();
    if (values[code]) {
      // Made first, since making it may change which stack is on top.
      const value = values[code]();
      stack.push(value);
    } else if (effects[code]) effects[code]();
    else throw new RangeError(`it has the unknown opcode ${code.charCodeAt(0)}`);
  }
}
