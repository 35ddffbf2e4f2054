import type { VNode } from "preact";

export const LabelView = (): VNode => <h2>Label</h2>;
