/** The groups of two or more nodes that all reach each other: Tarjan's strongly connected components. */
export function circles(edges: ReadonlyMap<string, readonly string[]>): string[][] {
  const order = new Map<string, number>();
  const stack: string[] = [];
  const found: string[][] = [];
  /** The earliest node on the stack that `node` reaches. */
  const visit = (node: string): number => {
    const known = order.get(node);
    if (known !== undefined) return stack.includes(node) ? known : Infinity;
    const own = order.size;
    order.set(node, own);
    stack.push(node);
    const earliest = Math.min(own, ...(edges.get(node) ?? []).map(visit));
    if (earliest < own) return earliest;
    const group = stack.splice(stack.indexOf(node));
    if (group.length > 1) found.push(group.sort());
    return Infinity;
  };
  for (const node of edges.keys()) visit(node);
  return found;
}
