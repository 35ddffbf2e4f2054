// Finds the video in a DICOM file (PS3.10, 7.1 and PS3.5, 7 and A.4). No element's value is read but the transfer
// syntax, so a patient's details never enter the process's results, caches or errors.
import { unreadable, unsupported } from "../errors.js";
import type { Range } from "../ranges.js";
import type { Bytes } from "./bytes.js";

const PREAMBLE = 128;
/** MPEG-2, H.264 and HEVC. Those that end in `.1` may have several fragments. */
const VIDEO_SYNTAX = /^1\.2\.840\.10008\.1\.2\.4\.10[0-8](\.1)?[\0 ]?$/;
const [TRANSFER_SYNTAX, PIXEL_DATA] = [0x00020010, 0x7fe00010];
const [ITEM, ITEM_END, SEQUENCE_END] = [0xfffee000, 0xfffee00d, 0xfffee0dd];
const UNDEFINED_LENGTH = 0xffffffff;
/** The value representations whose length takes two bytes. All others, and any that are added, take four. */
const SHORT = /^(AE|AS|AT|CS|DA|DS|DT|FL|FD|IS|LO|LT|PN|SH|SL|SS|ST|TM|UI|UL|US)$/;
/** Far more than any real file has, so that a damaged one cannot be walked for long. */
const MAX_ELEMENTS = 1e6;

interface Element {
  tag: number;
  representation: string;
  /** Of its value. */
  start: number;
  length: number;
}

class Elements {
  #offset = PREAMBLE + 4;
  #count = 0;
  #block: { start: number; bytes: Buffer } = { start: 0, bytes: Buffer.alloc(0) };

  constructor(
    private readonly path: string,
    private readonly file: Bytes,
  ) {}

  damaged(): Error {
    const problem = "it is a DICOM file that is truncated or damaged, or has no pictures";
    return unreadable(this.path, `${problem}. Export it again from the archive.`);
  }

  /** Moves past the element's value, or else into it if its length is undefined. */
  async next(isExplicit: boolean): Promise<Element> {
    if (this.#offset + 8 > this.file.size || ++this.#count > MAX_ELEMENTS) throw this.damaged();
    if (this.#offset + 12 > this.#block.start + this.#block.bytes.length)
      this.#block = { start: this.#offset, bytes: await this.file.read(this.#offset, 4096) };
    const head = this.#block.bytes.subarray(this.#offset - this.#block.start);
    const tag = head.readUInt16LE(0) * 0x10000 + head.readUInt16LE(2);
    const representation = isExplicit && tag < ITEM ? head.toString("latin1", 4, 6) : "";
    const isLong = representation !== "" && !SHORT.test(representation);
    const length = representation === "" ? head.readUInt32LE(4) : isLong ? head.readUInt32LE(8) : head.readUInt16LE(6);
    const start = this.#offset + (isLong ? 12 : 8);
    this.#offset = start + (length === UNDEFINED_LENGTH ? 0 : length);
    if (this.#offset > this.file.size) throw this.damaged();
    return { tag, representation, start, length };
  }

  /** The next element with this tag that lies in no sequence. An icon, for one, has pixel data of its own. */
  async find(wanted: number): Promise<Element> {
    // For each sequence or item that is open, whether its elements state their representation.
    for (const open: boolean[] = []; ;) {
      const isExplicit = open.at(-1) ?? true;
      const element = await this.next(isExplicit);
      if (open.length === 0 && element.tag === wanted) return element;
      if (element.tag === ITEM_END || element.tag === SEQUENCE_END) open.pop();
      else if (element.length === UNDEFINED_LENGTH) open.push(isExplicit && element.representation !== "UN");
    }
  }
}

/** The fragments that hold the video, or undefined if this is no DICOM file. */
export async function findDicomVideo(path: string, file: Bytes): Promise<Range[] | undefined> {
  if ((await file.read(PREAMBLE, 6)).toString("latin1") !== "DICM\x02\0") return undefined;
  const elements = new Elements(path, file);
  const syntax = await elements.find(TRANSFER_SYNTAX);
  if (!VIDEO_SYNTAX.test((await file.read(syntax.start, Math.min(syntax.length, 64))).toString("latin1"))) {
    const problem = "it is a DICOM file, but not one of MPEG-2, H.264 or HEVC video";
    throw unsupported(path, `${problem}. Export it as video, or as a folder of numbered frames.`);
  }
  if ((await elements.find(PIXEL_DATA)).length !== UNDEFINED_LENGTH) throw elements.damaged();
  const items: Range[] = [];
  for (let item; (item = await elements.next(true)).tag !== SEQUENCE_END;) {
    if (item.tag !== ITEM || item.length === UNDEFINED_LENGTH) throw elements.damaged();
    items.push({ start: item.start, end: item.start + item.length });
  }
  // The first item is a table of offsets.
  return items.slice(1);
}
