import type { Config } from "../options.js";

/** Makes a value once for each configuration, of which a child process has one. */
export function perStudio<Value>(make: (config: Config) => Value): (config: Config) => Value {
  const made = new WeakMap<Config, Value>();
  return (config) => made.get(config) ?? made.set(config, make(config)).get(config)!;
}
