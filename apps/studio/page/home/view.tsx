import type { VNode } from "preact";

export const HomeView = (): VNode => <h2>Home</h2>;
