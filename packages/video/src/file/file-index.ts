// All that is worked out about a video before its frames can be read.
import type { TaskOptions } from "@surgkit/base";
import { codedPicturesOf, PictureScan, type CodedPictures } from "../identity/coded-pictures.js";
import { readSampleTable } from "../identity/mp4.js";
import { mapPictures, type PictureMap } from "../identity/picture-map.js";
import { loadLibav } from "../libav/addon.js";
import { Readers } from "../libav/reader.js";
import { withBytes } from "./bytes.js";
import { isWorthIndexing, packetsFromIndex } from "./container-index.js";
import { buildFrameTable, type FrameTable } from "./frame-table.js";
import { describe, type Header } from "./header.js";
import { cachedForInput } from "./index-cache.js";
import type { Input } from "./input.js";
import type { Packets } from "./packets.js";
import { scanPackets } from "./scan.js";
import { checkShape } from "./shape.js";
import { endingOf } from "./truncation.js";

export interface FileIndex {
  header: Header;
  losses: Pick<Packets, "orphans" | "earliest" | "latest" | "hasDropouts">;
  table: FrameTable;
  coded: CodedPictures;
  map: PictureMap;
  libavformatMajor: number;
}

async function buildIndex(input: Input, task: TaskOptions): Promise<FileIndex> {
  await using readers = await Readers.of(input, task);
  const reader = readers.open();
  const [header, samples] = await Promise.all([describe(input, reader), withBytes(input, readSampleTable)]);
  const isListed =
    samples && isWorthIndexing(samples) && header.container === "mov" && (await endingOf(input, "mov")) === "whole";
  const scan = samples ? undefined : new PictureScan(header.codec);
  const packets =
    (isListed && (await packetsFromIndex(samples, reader))) ||
    (await scanPackets(input, header, isListed ? readers.open() : reader, task, scan?.add.bind(scan)));
  await Promise.all(readers.all.map((used) => used.close()));

  const table = await buildFrameTable({ input, header, packets, readers }, task);
  checkShape(input.path, { ...table.size, pixelAspect: header.pixelAspect });
  const coded = await codedPicturesOf(input, task, { codec: header.codec, samples, scan });
  const { orphans, earliest, latest, hasDropouts } = packets;
  return {
    header: { ...header, created: undefined },
    losses: { orphans, earliest, latest, hasDropouts },
    table,
    coded,
    map: mapPictures(coded, samples, packets, table),
    libavformatMajor: readers.libav.libavformatMajor,
  };
}

/** It is kept for these very files, since two files with one id can have different clocks. */
export async function readIndex(input: Input, task: TaskOptions): Promise<FileIndex> {
  const { release } = await loadLibav(task);
  return cachedForInput(`index ${release}`, input, () => buildIndex(input, task));
}
