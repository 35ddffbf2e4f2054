/** A name without its letter case, spaces and punctuation, in which copies of a dataset differ. */
export const simplify = (name: string): string =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");

/** Whether two lists hold the same classes, in any order. */
export const haveSame = (a: readonly string[], b: readonly string[]): boolean =>
  a.length === b.length && a.every((name) => b.includes(name));
