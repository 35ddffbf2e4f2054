import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** For pictures that should load only once they are seen. A browser's own lazy loading reaches screens ahead. */
export function useInSight<Own extends Element>(): [RefObject<Own | null>, boolean] {
  const element = useRef<Own>(null);
  const [isInSight, setInSight] = useState(false);
  useLayoutEffect(() => {
    const observer = new IntersectionObserver((entries) => setInSight(entries.at(-1)!.isIntersecting));
    observer.observe(element.current!);
    return () => observer.disconnect();
  }, []);
  return [element, isInSight];
}
