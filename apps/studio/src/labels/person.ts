// The page bundles this.
import { idKey } from "@surgkit/base";

/** Equal for two spellings of one person, such as "dr. ng" and "Dr Ng". */
export const personKey = (name: string): string => idKey(name.replace(/\s/g, ""));

export const isSamePerson = (a: string, b: string): boolean => a === b || personKey(a) === personKey(b);
