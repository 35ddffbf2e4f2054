// Builds and runs the program in device-time/, since JavaScript's clock cannot tell the GPU's time from the host's.
import { join } from "node:path";
import { parseDevice } from "@surgkit/core/experimental";
import { execa } from "execa";

const BUNDLE = join(import.meta.dirname, "..");
const BUILD = join(BUNDLE, "device-time", "build");

export async function buildDeviceTime(): Promise<void> {
  const defines = ["-DCMAKE_BUILD_TYPE=Release", `-DKERNELS=${join(BUNDLE, "native", "temp")}`];
  await execa("cmake", ["-S", join(BUNDLE, "device-time"), "-B", BUILD, ...defines]);
  await execa("cmake", ["--build", BUILD, "--parallel"]);
}

/** TEMP's seconds on `device`, by pass. */
export async function measureDeviceTime(device: string): Promise<Record<string, number>> {
  const { stdout } = await execa(join(BUILD, "device-time"), [String(parseDevice(device))]);
  return JSON.parse(stdout) as Record<string, number>;
}
