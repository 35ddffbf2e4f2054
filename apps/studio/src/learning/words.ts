// The page imports this too.
export const counted = (count: number, noun = "operation"): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const listed = (names: readonly string[]): string => new Intl.ListFormat("en-GB").format(names);
