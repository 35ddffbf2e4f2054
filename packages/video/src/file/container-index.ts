// An MP4 or QuickTime file lists its packets, so it need not be read through.
import type { SampleTable } from "../identity/mp4.js";
import type { Reader } from "../libav/reader.js";
import { isHiddenIn, isKeyIn, listPackets, Packets, type Packet } from "./packets.js";

/** The index is trusted if it foretells this many of the first packets, or this many batches, and the last group. */
const [HEAD_PACKETS, HEAD_BATCHES] = [300, 8];

async function take(reader: Reader, mostPackets: number, mostBatches: number): Promise<Packet[]> {
  const taken: Packet[] = [];
  let batches = 0;
  for await (const { packets } of listPackets(reader, { most: HEAD_PACKETS / 2 })) {
    taken.push(...packets);
    if (taken.length >= mostPackets || ++batches === mostBatches) break;
  }
  return taken;
}

const agree = (a: Packet, b: Packet): boolean =>
  a.stamp === b.stamp && a.dts === b.dts && a.offset === b.offset && a.isKey === b.isKey && a.isHidden === b.isHidden;

/** A shorter file is read through for no more. */
export const isWorthIndexing = ({ sizes }: SampleTable): boolean => sizes.length > HEAD_PACKETS;

/**
 * libav's index has the edit list applied, and ours has the delay with which each picture is shown. Undefined where
 * they, or the packets, disagree.
 */
export async function packetsFromIndex(samples: SampleTable, reader: Reader): Promise<Packets | undefined> {
  const { rows } = await reader.run("index");
  const [count, skipped, delays] = [rows.length / 3, samples.offsets.indexOf(rows[1]!), samples.delays()];
  const head = await take(reader, HEAD_PACKETS, HEAD_BATCHES);
  if (skipped < 0 || head.length === 0) return undefined;
  const shift = head[0]!.stamp - rows[0]! - delays[skipped]!;
  const foretold = (i: number): Packet => ({
    stamp: rows[3 * i]! + delays[skipped + i]! + shift,
    dts: rows[3 * i]!,
    duration: NaN,
    offset: rows[3 * i + 1]!,
    isKey: isKeyIn(rows[3 * i + 2]!),
    isHidden: isHiddenIn(rows[3 * i + 2]!),
  });
  if (!head.every((packet, i) => agree(packet, foretold(i)))) return undefined;

  const packets = new Packets(count);
  let latest = -Infinity;
  for (let i = 0; i < count; i++) {
    const packet = foretold(i);
    if (packet.offset !== samples.offsets[skipped + i]) return undefined;
    if (!packet.isHidden) latest = Math.max(latest, packet.stamp);
    packets.add(packet);
  }
  const tail = (await reader.run("seek", latest)).found ? await take(reader, Infinity, Infinity) : [];
  const last = tail.find(({ stamp, isHidden }) => stamp === latest && !isHidden);
  if (!last || !tail.every((packet, i) => agree(packet, foretold(count - tail.length + i)))) return undefined;
  packets.lastTicks = last.duration;
  return packets;
}
