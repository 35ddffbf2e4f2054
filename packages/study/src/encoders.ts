import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { TaskOptions } from "@surgkit/base";
import { invalidArgument, messageOf } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import type { Encoder } from "@surgkit/features";

export interface NamedEncoderOptions extends TaskOptions {
  /** Not called for a module, which brings its own means. */
  engine: () => Promise<Engine>;
  /** Told what is assumed of a state dict. */
  onNotice?: (text: string) => void;
}

/** Whether loading it would run its code. */
export const isEncoderModule = (name: string): boolean => /\.m?js$/i.test(name);

/** As a model in the folder `out` records it. A path is kept from that folder, so that the two can move together. */
export function recordedName(name: string | undefined, out: string | undefined): string | undefined {
  if (name === undefined || !existsSync(name)) return name;
  return out === undefined ? resolve(name) : `./${relative(out, name)}`;
}

async function importEncoder(file: string): Promise<Encoder & Disposable> {
  if (!existsSync(file)) throw invalidArgument(`Cannot read ${file}: there is no such file. Check the path.`);
  const { default: own } = (await import(pathToFileURL(resolve(file)).href).catch((error: unknown) => {
    throw invalidArgument(`${file} failed to load: ${messageOf(error)}`);
  })) as { default?: Partial<Encoder> };
  if (typeof own?.encode !== "function" || typeof own.id !== "string")
    throw invalidArgument(
      `${file} must export by default an object with an id, a number of frames and an encode function.`,
    );
  const { id, frames, frameSeconds } = own as Encoder;
  // A class's method may need its private fields. Any other function is kept as it is, for `resizingFirst` to recognise.
  const encode = Object.hasOwn(own, "encode") ? own.encode : own.encode.bind(own);
  // Node keeps a module, which may be asked for again, so nothing is freed.
  const encodeText = own.encodeText?.bind(own);
  return { ...own, id, frames, frameSeconds, encode, encodeText, [Symbol.dispose]: () => undefined };
}

/** Loads what `--encoder` names, or the default. A `.js` or `.mjs` module is run. */
export async function loadNamedEncoder(
  name: string | undefined,
  options: NamedEncoderOptions,
): Promise<Encoder & Disposable> {
  if (name !== undefined && isEncoderModule(name)) return importEncoder(name);
  const { isVideoModel, loadImageEncoder } = await import("@surgkit/features/encoders");
  const task = { signal: options.signal, onProgress: options.onProgress };
  const isVideo = name !== undefined && (await isVideoModel(name, task));
  const engine = await options.engine();
  if (isVideo) return (await import("@surgkit/videomae")).loadVideoMaeEncoder({ ...task, engine, model: name });
  return loadImageEncoder({ ...task, engine, model: name, onNotice: options.onNotice });
}
