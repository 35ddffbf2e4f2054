// Features as bytes, without loss. Values that a bfloat16 model made take half the room.
import type { Features } from "./encoder.js";

export function pack({ data, shape }: Features): Uint8Array {
  const bits = new Uint32Array(data.buffer, data.byteOffset, data.length);
  const halves = new Uint16Array(bits.length);
  let lost = 0;
  for (let i = 0; i < bits.length && lost === 0; i++) {
    halves[i] = bits[i]! >>> 16;
    lost = bits[i]! & 0xffff;
  }
  const values = lost === 0 ? halves : bits;
  return Buffer.concat([
    Buffer.from(`${JSON.stringify(shape)}\n`),
    new Uint8Array(values.buffer, values.byteOffset, values.byteLength),
  ]);
}

export function unpack(bytes: Uint8Array): Features {
  const start = bytes.indexOf(0x0a) + 1;
  const shape = JSON.parse(new TextDecoder().decode(bytes.subarray(0, start))) as number[];
  const size = shape.reduce((product, side) => product * side, 1);
  const { buffer } = new Uint8Array(bytes.subarray(start));
  if (buffer.byteLength === 4 * size) return { data: new Float32Array(buffer), shape };
  const [halves, bits] = [new Uint16Array(buffer), new Uint32Array(size)];
  for (let i = 0; i < size; i++) bits[i] = halves[i]! << 16;
  return { data: new Float32Array(bits.buffer), shape };
}
