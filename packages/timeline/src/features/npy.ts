// NumPy's .npy: a magic string, a version, the length of a header that is a Python dictionary, and then the values.
import { readFile } from "node:fs/promises";
import { badData, fileError } from "@surgkit/base/internal";
import type { Features } from "@surgkit/features";

const MAGIC = "\x93NUMPY";
const SAVE_AGAIN = "Save it again with numpy.save, as an array of float32.";

function halfToFloat(bits: number): number {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, (bits & 1023) / 1024];
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15));
}

const READERS: Record<string, (view: DataView, at: number, isLittle: boolean) => number> = {
  f2: (view, at, isLittle) => halfToFloat(view.getUint16(at, isLittle)),
  f4: (view, at, isLittle) => view.getFloat32(at, isLittle),
  f8: (view, at, isLittle) => view.getFloat64(at, isLittle),
  b1: (view, at) => view.getUint8(at),
  u1: (view, at) => view.getUint8(at),
  u2: (view, at, isLittle) => view.getUint16(at, isLittle),
  u4: (view, at, isLittle) => view.getUint32(at, isLittle),
  u8: (view, at, isLittle) => Number(view.getBigUint64(at, isLittle)),
  i1: (view, at) => view.getInt8(at),
  i2: (view, at, isLittle) => view.getInt16(at, isLittle),
  i4: (view, at, isLittle) => view.getInt32(at, isLittle),
  i8: (view, at, isLittle) => Number(view.getBigInt64(at, isLittle)),
};

/** Without the axes of one that a batch leaves, as in [1, steps, width] and [steps, 1, width]. */
export const squeezed = (shape: number[]): number[] =>
  shape.length > 2 && shape.includes(1) ? squeezed(shape.toSpliced(shape.lastIndexOf(1), 1)) : shape;

/** Row-major, whatever the file's order. */
export async function readNpy(file: string): Promise<Features> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw fileError(error, "read", file);
  });
  if (bytes.length < 12 || bytes.toString("latin1", 0, 6) !== MAGIC)
    throw badData({ file }, "It is not a .npy file.", SAVE_AGAIN);
  const start = bytes[6] === 1 ? 10 + bytes.readUInt16LE(8) : 12 + bytes.readUInt32LE(8);
  const header = bytes.toString("latin1", 0, Math.min(start, 4096));
  const [, order, type = ""] = /'descr':\s*'([<>|=]?)(\w+)'/.exec(header) ?? [];
  const sides = /'shape':\s*\(([\d,L ]*)\)/.exec(header)?.[1];
  if (!Object.hasOwn(READERS, type) || sides === undefined)
    throw badData(
      { file },
      `It holds ${type === "O" ? "pickled objects" : "something other than plain numbers"}.`,
      SAVE_AGAIN,
    );
  const shape = squeezed((sides.match(/\d+/g) ?? []).map(Number));
  const [count, size, read] = [
    shape.reduce((product, side) => product * side, 1),
    Number(type.slice(1)),
    READERS[type]!,
  ];
  if (start + count * size !== bytes.length)
    throw badData(
      { file },
      `It has ${bytes.length} bytes, and its header lists ${start + count * size}.`,
      "Copy or save it again.",
    );
  const [view, data] = [new DataView(bytes.buffer, bytes.byteOffset + start), new Float32Array(count)];
  const [rows = 1, isByColumn, isLittle] = [shape[0], /'fortran_order':\s*True/.test(header), order !== ">"];
  for (let i = 0; i < count; i++)
    data[isByColumn ? (i % rows) * (count / rows) + Math.floor(i / rows) : i] = read(view, i * size, isLittle);
  return { data, shape };
}
