/** Rounded twice, so that a tiny negative number has no sign. */
export const fixed = (value: number, digits: number): string => Number(value.toFixed(digits)).toFixed(digits);
