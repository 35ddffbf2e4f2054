// Builds native/driver.cc, and runs a kernel in it as the addon would.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { copyFile, mkdtemp, rm } from "node:fs/promises";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { addonPath, cachePath, createAtomically, invalidArgument, runSetupStep } from "@surgkit/base/internal";
import { addonSpec, type NativeCall, type Selection } from "../../src/addon.js";
import type { HostTensor } from "../../src/host.js";

export const CROSS_COMPILER = "aarch64-linux-gnu-g++";
const SOURCES = join(import.meta.dirname, "..", "native");
const REFUSED = 2;

const DEFINES = {
  host: ["-DCMAKE_CXX_FLAGS=-O1"],
  aarch64: [
    "-DCMAKE_BUILD_TYPE=Release",
    "-DCMAKE_SYSTEM_NAME=Linux",
    "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
    `-DCMAKE_CXX_COMPILER=${CROSS_COMPILER}`,
  ],
};

export async function buildDriver(processor: keyof typeof DEFINES): Promise<string> {
  // The addon's path already changes with the kernels' sources.
  const hash = createHash("sha256")
    .update(addonPath(addonSpec("cpu")))
    .update(DEFINES[processor].join());
  for (const file of readdirSync(SOURCES, { recursive: true, encoding: "utf8" }).sort()) {
    if (statSync(join(SOURCES, file)).isFile()) hash.update(readFileSync(join(SOURCES, file)));
  }
  const path = cachePath("tests", `temp-driver-${processor}-${hash.digest("hex").slice(0, 16)}`);
  if (existsSync(path)) return path;
  const folder = await mkdtemp(join(tmpdir(), "surgkit-driver-"));
  try {
    const strict = `-DSURGKIT_WARNINGS_AS_ERRORS=${process.env.SURGKIT_WARNINGS_AS_ERRORS ?? "OFF"}`;
    await runSetupStep(
      "configure the driver",
      ["cmake", "-S", SOURCES, "-B", folder, strict, ...DEFINES[processor]],
      {},
    );
    await runSetupStep("compile the driver", ["cmake", "--build", folder, "-j", `${availableParallelism()}`], {});
    await createAtomically(path, (temporary) => copyFile(join(folder, "driver"), temporary));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
  return path;
}

export interface DriverOptions {
  command: string[];
  device: "cpu" | "cuda";
  simd: string;
  /** Starts each tensor one element past an aligned address, as a view can. */
  misaligned?: boolean;
}

const list = (values: readonly number[]): string => [values.length, ...values].join(" ");
const bytesOf = ({ data }: HostTensor): Buffer => Buffer.from(data.buffer, data.byteOffset, data.byteLength);

function encode({ kernel, inputs, outputs, settings }: NativeCall<HostTensor>, options: DriverOptions): Buffer {
  const tensors = Object.entries({ ...inputs, ...outputs });
  const header = [
    [kernel, { cpu: 1, cuda: 2 }[options.device], Number(options.misaligned ?? false), options.simd],
    [["top", "spread", "given"].indexOf(settings.choice), ["none", "standardized", "paper"].indexOf(settings.noise)],
    [settings.temperature, Number(settings.straightThrough), Number(settings.rescale), settings.topK],
    [list(settings.frames), list(settings.gumbel), tensors.length],
  ];
  return Buffer.concat([
    Buffer.from(header.flat().join(" ")),
    ...tensors.flatMap(([name, tensor]) => [
      Buffer.from(` ${name} ${tensor.dtype} ${list(tensor.shape)} ${tensor.data.byteLength}\n`),
      bytesOf(tensor),
    ]),
  ]);
}

export function callDriver(call: NativeCall<HostTensor>, options: DriverOptions): Selection {
  const [program, ...args] = options.command;
  // Leak detection needs ptrace, which containers often forbid; the other check does not follow coroutines.
  const env = { ...process.env, ASAN_OPTIONS: "detect_leaks=0:detect_stack_use_after_return=0" };
  const { status, stdout, stderr } = spawnSync(program!, args, {
    input: encode(call, options),
    env,
    maxBuffer: 2 ** 30,
  });
  if (status === REFUSED) throw invalidArgument(`${call.kernel}: ${stdout.toString()}`);
  assert.equal(status, 0, `The driver failed: ${String(stderr)}`);

  let offset = stdout.indexOf("\n") + 1;
  const numbers = (stdout.toString("ascii", 0, offset).match(/\d+/g) ?? []).map(Number);
  const next = ({ data }: HostTensor): Buffer => stdout.subarray(offset, (offset += data.byteLength));
  for (const [name, input] of Object.entries(call.inputs))
    assert.ok(next(input).equals(bytesOf(input)), `${name} changed`);
  for (const output of Object.values(call.outputs)) next(output).copy(bytesOf(output));
  return { selected: numbers.slice(0, numbers.length / 2), ranks: numbers.slice(numbers.length / 2) };
}
