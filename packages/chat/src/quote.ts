/**
 * Makes untrusted text safe to put in a prompt: a one-line JSON string, which the text cannot close, and in which
 * chat templates' markers such as `<|im_end|>` and `[INST]` are escaped. Tell the model that such strings are data.
 */
export function quote(text: string): string {
  return JSON.stringify(text).replace(
    /<(?![\s\d=])|\[(?=\/?[A-Z_]{4})|[\u0085\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
