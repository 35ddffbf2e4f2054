import type { TaskOptions } from "@surgkit/base";

/** How a call is stopped, and how it tells its caller things as it goes. Nothing in the library prints. */
export interface CallOptions extends TaskOptions {
  /** Told what of an input file is left out or not read. Without it, a warning about exclusions is a process warning. */
  onWarning?: (text: string) => void;
  /** Told what a user should know though nothing is wrong, such as that another type would be faster. */
  onNotice?: (text: string) => void;
}
