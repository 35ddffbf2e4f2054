import { crc32 } from "node:zlib";

const UTF8_NAMES = 0x800;
/** 1 January 1980, which says nothing of when anything was labelled. */
const FIRST_DAY = 0x21;

function fields(...values: [bytes: number, value: number][]): Buffer {
  return Buffer.concat(
    values.map(([bytes, value]) => {
      const field = Buffer.alloc(bytes);
      field.writeUIntLE(value, 0, bytes);
      return field;
    }),
  );
}

/** A ZIP archive of small files, which are stored as they are. */
export function zip(files: ReadonlyMap<string, Buffer>): Buffer {
  const entries: Buffer[] = [];
  const directory: Buffer[] = [];
  let offset = 0;
  for (const [text, data] of files) {
    const name = Buffer.from(text);
    const how = fields([2, 20], [2, UTF8_NAMES], [2, 0], [2, 0], [2, FIRST_DAY]);
    const sizes = fields([4, crc32(data)], [4, data.length], [4, data.length], [2, name.length], [2, 0]);
    entries.push(Buffer.concat([fields([4, 0x04034b50]), how, sizes, name, data]));
    directory.push(fields([4, 0x02014b50], [2, 20]), how, sizes, fields([6, 0], [4, 0], [4, offset]), name);
    offset += entries.at(-1)!.length;
  }
  const listing = Buffer.concat(directory);
  const end = fields(
    [4, 0x06054b50],
    [4, 0],
    [2, files.size],
    [2, files.size],
    [4, listing.length],
    [4, offset],
    [2, 0],
  );
  return Buffer.concat([...entries, listing, end]);
}
