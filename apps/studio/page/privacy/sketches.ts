import { useDraft } from "../storage.js";
import type { Sketch } from "./extent.js";

export const NEW_SPAN = "new span";
export const NEW_MASK = "new mask";

/** All that is typed or drawn for one recording and not saved, by the suggestion's id or the entry's key. */
export interface Sketches {
  all: Partial<Record<string, Sketch>>;
  /** Undefined forgets it. */
  set: (key: string, sketch: Sketch | undefined | ((last: Sketch | undefined) => Sketch)) => void;
}

export function useSketches(recording: string): Sketches {
  const [all, setAll] = useDraft<Sketches["all"]>(`privacy ${recording}`, {});
  const isBlank = ({ ends, mask }: Sketch): boolean => !mask && !ends?.from && !ends?.to;
  return {
    all,
    set: (key, given) =>
      setAll((last) => {
        const sketch = typeof given === "function" ? given(last[key]) : given;
        return { ...last, [key]: sketch && !isBlank(sketch) ? sketch : undefined };
      }),
  };
}
