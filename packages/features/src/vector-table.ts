// Vectors as a table of the store. A row is the digest of its frames' pixels, a checksum, and the vector in float32.
import { crc32 } from "node:zlib";
import { TABLE_HEADER_BYTES, WINDOW_DIGEST_BYTES } from "@surgkit/video/internal";

const VECTOR_START = WINDOW_DIGEST_BYTES + 4;
/** How many floats a row has before its vector. */
export const PADDING = VECTOR_START / 4;

export class VectorTable {
  readonly width: number;
  readonly rows: number;
  readonly #rowBytes: number;

  private constructor(readonly bytes: Buffer) {
    this.#rowBytes = bytes.readUInt32LE();
    this.width = (this.#rowBytes - VECTOR_START) / 4;
    this.rows = (bytes.length - TABLE_HEADER_BYTES) / this.#rowBytes;
  }

  static rowBytes = (width: number): number => VECTOR_START + 4 * width;

  static blank(rows: number, width: number): VectorTable {
    const bytes = Buffer.alloc(TABLE_HEADER_BYTES + rows * VectorTable.rowBytes(width));
    bytes.writeUInt32LE(VectorTable.rowBytes(width));
    return new VectorTable(bytes);
  }

  /** Undefined if these bytes are no table. A row that is damaged is absent. */
  static parse(stored: Uint8Array | undefined): VectorTable | undefined {
    if (!stored || stored.length <= TABLE_HEADER_BYTES) return undefined;
    const table = new VectorTable(Buffer.from(stored.buffer, stored.byteOffset, stored.length));
    return Number.isInteger(table.width) && table.width > 0 && Number.isInteger(table.rows) ? table : undefined;
  }

  has(row: number): boolean {
    const digest = this.digest(row);
    return digest.some(Boolean) && this.#row(row).readUInt32LE(WINDOW_DIGEST_BYTES) === this.#checksum(row);
  }

  digest(row: number): Buffer {
    return this.#row(row).subarray(0, WINDOW_DIGEST_BYTES);
  }

  /** As bytes, which need not be aligned. */
  vector(row: number): Buffer {
    return this.#row(row).subarray(VECTOR_START);
  }

  set(row: number, digest: Uint8Array, vector: ArrayBufferView): void {
    this.digest(row).set(digest);
    this.vector(row).set(new Uint8Array(vector.buffer, vector.byteOffset, vector.byteLength));
    this.#row(row).writeUInt32LE(this.#checksum(row), WINDOW_DIGEST_BYTES);
  }

  /** All its rows. */
  get body(): Buffer {
    return this.bytes.subarray(TABLE_HEADER_BYTES);
  }

  #checksum(row: number): number {
    return crc32(this.vector(row), crc32(this.digest(row)));
  }

  #row(row: number): Buffer {
    const start = TABLE_HEADER_BYTES + row * this.#rowBytes;
    return this.bytes.subarray(start, start + this.#rowBytes);
  }
}

/** Rows as floats, each a vector after `PADDING` zeros. Those overwrite the digests and checksums, in place. */
export function paddedVectors({ buffer, byteOffset }: Buffer, rows: number, width: number): Float32Array {
  const stride = PADDING + width;
  const floats = new Float32Array(buffer, byteOffset, rows * stride);
  for (let start = 0; start < floats.length; start += stride) for (let i = 0; i < PADDING; i++) floats[start + i] = 0;
  return floats;
}
