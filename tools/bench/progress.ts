import type { Progress } from "@surgkit/base";

let shown: string | undefined;

/** Names each stage once, on standard error. */
export function showProgress({ stage }: Pick<Progress, "stage">): void {
  if (stage !== shown) console.error(`${stage}…`);
  shown = stage;
}
