// A clip carries what it was cut from in a box of its own, which players pass over. So that holds wherever the file goes.
import type { Bytes } from "../file/bytes.js";
import { topBoxes } from "../identity/mp4.js";
import { unsupported } from "../source.js";
import { originsSchema, type Origin } from "./origin.js";

const UUID = Buffer.from("7c1f5e0a9b3d4e62a8f4c2d16b90e537", "hex");
const STAMP = { format: "surgkit-origins", version: 1 };
const MAX_BYTES = 100e6;

export function originsBox(origins: readonly Origin[]): Buffer {
  const box = Buffer.concat([Buffer.from("....uuid"), UUID, Buffer.from(JSON.stringify({ ...STAMP, origins }))]);
  box.writeUInt32BE(box.length);
  return box;
}

export async function readOrigins(path: string, file: Bytes): Promise<Origin[]> {
  for await (const { type, start, end } of topBoxes(file)) {
    if (type !== "uuid" || !UUID.equals(await file.read(start, UUID.length))) continue;
    try {
      const text = (await file.read(start + UUID.length, Math.min(MAX_BYTES, end - start - UUID.length))).toString();
      const { version, origins } = JSON.parse(text) as { version: unknown; origins: unknown };
      if (version !== STAMP.version) throw new Error(`Version ${String(version)}`);
      return originsSchema.parse(origins);
    } catch (cause) {
      const problem = "its note of what it was cut from is damaged, or is from a newer release";
      throw unsupported(path, `${problem}. Cut it again, or update Surgkit.`, { cause });
    }
  }
  return [];
}
