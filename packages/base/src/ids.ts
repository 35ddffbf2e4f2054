// The one rule for when two spellings name one patient, surgeon, reviewer or operation.

/** Spreadsheets group a number's digits, and give it decimals. A site may come before it. */
const restoreNumber = (text: string): string =>
  text
    .replace(/(?<=^|\/)(\d+)[.,]0{1,2}$/, "$1")
    .replace(/(?<=^|\/)\d{1,3}([ ,.'’]\d{3})+$/, (grouped) => grouped.replace(/\D/g, ""));

/** An id's words, numbers and signs. */
export function idParts(id: string): string[] {
  const text = restoreNumber(id.normalize("NFKC").replaceAll("\u200b", "").trim().toLowerCase());
  return text.match(/[\p{L}\p{M}]+|\p{N}+|\p{S}/gu) ?? [text];
}

const withoutZeros = (part: string): string => part.replace(/^0+(?=\d)/, "");

/**
 * Equal for two spellings of one id, such as `AB-1043`, `ab 01043` and `AB1043`: the same words and numbers, in the same
 * order. Where a word or a number ends counts, so `1-23` is not `12-3`. Compare ids by this, and hash this for a pseudonym.
 */
export const idKey = (id: string): string => idParts(id).map(withoutZeros).join("-");
