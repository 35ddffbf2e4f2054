import type { VNode } from "preact";
import { isOpen, useJobs, useRefreshAfterJobs } from "./jobs.js";

export function JobTray(): VNode {
  useRefreshAfterJobs();
  return <span class="muted">{useJobs().find(isOpen)?.title}</span>;
}
