import type { Licence } from "../records/record.js";

const CREATIVE_COMMONS = {
  "CC-BY-4.0": "Any use, with credit.",
  "CC-BY-NC-4.0": "Non-commercial use only, with credit.",
  "CC-BY-NC-SA-4.0": "Non-commercial use only, with credit. What is made from it must carry the same licence.",
  "CC-BY-NC-ND-4.0": "Non-commercial use only, with credit. Nothing made from it, such as a clip, may be passed on.",
};

export function creativeCommons(name: keyof typeof CREATIVE_COMMONS, credit: string): Licence {
  return { name, terms: CREATIVE_COMMONS[name], credit, redistributable: !name.includes("-ND-") };
}

/** Terms that forbid passing clips on, or are not known to allow it. */
export function restricted(name: string, terms: string, credit: string): Licence {
  return { name, terms, credit, redistributable: false };
}
