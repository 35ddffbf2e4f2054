import type { VNode } from "preact";

export const LearnView = (): VNode => <h2>Learn</h2>;
