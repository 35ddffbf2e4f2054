export type { Track } from "@surgkit/features";
