/** A name without its letter case, spaces and punctuation, in which copies of a dataset differ. */
export const simplify = (name: string): string =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
