import type { Job } from "./schemas.js";

export const isOpen = ({ state }: Job): boolean => state === "waiting" || state === "running";
