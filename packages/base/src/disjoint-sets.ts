/** Union-find over names. A name that was never joined is a set of its own. */
export class DisjointSets {
  readonly #parents = new Map<string, string>();

  root(name: string): string {
    let root = name;
    for (let parent = this.#parents.get(root); parent !== undefined; parent = this.#parents.get(root)) {
      // Pointing past the parent keeps paths short.
      const next = this.#parents.get(parent) ?? parent;
      this.#parents.set(root, next);
      root = next;
    }
    return root;
  }

  join(a: string, b: string): void {
    const [first, second] = [this.root(a), this.root(b)];
    if (first !== second) this.#parents.set(first, second);
  }
}
