import type { VNode } from "preact";

export const FindView = (): VNode => <h2>Find</h2>;
