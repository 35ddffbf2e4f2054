/** As Python's `str.split()`, whose white space differs a little from JavaScript's. */
export function splitWords(text: string): string[] {
  // eslint-disable-next-line no-control-regex -- Python counts the four separator controls as space
  return text.match(/[^\t-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]+/g) ?? [];
}
