import { invalidArgument } from "@surgkit/base/internal";

/** What a scope frees. */
interface Owned {
  dispose(): void;
  /** Called once no scope owns it. */
  leaveToOwner(): void;
}

// Scopes are synchronous, so one stack serves every concurrent request.
const openScopes: (Set<Owned> | undefined)[] = [];

/** Gives `item` to the innermost scope. Outside any scope it stays the caller's. */
export function adopt(item: Owned): void {
  const innermost = openScopes.at(-1);
  if (innermost) innermost.add(item);
  else item.leaveToOwner();
}

/** Runs `work`, and puts what it creates into `created` instead of the enclosing scope. */
export function collectInto<T>(created: Set<Owned> | undefined, work: () => T): T {
  openScopes.push(created);
  try {
    return work();
  } finally {
    openScopes.pop();
  }
}

/** Runs `work` so that no scope owns what it creates. */
export function unscoped<T>(work: () => T): T {
  return collectInto(undefined, work);
}

/** Moves whatever `value` holds from `created` to the enclosing scope. */
function handOver(value: unknown, created: Set<Owned>, seen: Set<object>): void {
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value) || seen.has(value)) return;
  seen.add(value);
  if (created.delete(value as Owned)) {
    adopt(value as Owned);
    return;
  }
  // Anything else that can be disposed looks after its own tensors.
  if (Symbol.dispose in value) return;
  const members: Iterable<unknown> =
    value instanceof Map || value instanceof Set ? value.values() : Object.values(value);
  for (const member of members) handOver(member, created, seen);
}

/**
 * Runs `work`, then frees every tensor that it created, also when it throws. Tensors that it returns, alone or inside
 * arrays, maps and objects, pass to the enclosing scope, or to the caller when there is none.
 */
export function scope<T>(work: () => T): T {
  const created = new Set<Owned>();
  try {
    const result = collectInto(created, work);
    if (result instanceof Promise) {
      // It would go on with freed tensors; the error below is the one to report.
      result.catch(() => undefined);
      throw invalidArgument("scope: the function must be synchronous. Across an await, hold tensors with `using`.");
    }
    handOver(result, created, new Set());
    return result;
  } finally {
    for (const item of created) item.dispose();
  }
}
