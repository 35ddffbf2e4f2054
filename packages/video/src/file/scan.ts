// Reads through a file once, and decodes nothing.
import type { TaskOptions } from "@surgkit/base";
import { unreadable, unsupported } from "../errors.js";
import type { Reader } from "../libav/reader.js";
import { MAX_FRAMES } from "../time.js";
import type { Header } from "./header.js";
import { MPEG_STREAMS, REPAIR, type Input } from "./input.js";
import { listPackets, Packets, type Packet } from "./packets.js";
import { endingOf } from "./truncation.js";

const REPORT_PACKETS = 5000;

interface Visit extends TaskOptions {
  withData: boolean;
  onPacket: (packet: Packet & { data: Buffer }) => void;
}

/** Returns the offset of the first break in the file, or NaN. */
export async function visitPackets(input: Input, reader: Reader, visit: Visit): Promise<number> {
  const { path, size: total } = input;
  let [count, found] = [0, NaN];
  for await (const { packets, firstBreak } of listPackets(reader, { withData: visit.withData })) {
    for (const packet of packets) {
      visit.onPacket(packet);
      if (++count % REPORT_PACKETS === 0 && packet.offset > 0)
        visit.onProgress?.({ stage: `Indexing ${path}`, done: packet.offset, total, unit: "bytes" });
    }
    if (count > MAX_FRAMES) throw unsupported(path, `it has over ${MAX_FRAMES} frames. Split it.`);
    found = firstBreak;
  }
  if (count === 0) throw unreadable(path, "its video stream has no frames. Copy it again from the recorder.");
  return found;
}

/** Refuses a file that has less than it promises, or has lost data in its middle. */
export async function scanPackets(
  input: Input,
  header: Header,
  reader: Reader,
  task: TaskOptions,
  onPacket?: Visit["onPacket"],
): Promise<Packets> {
  const { container } = header;
  const incomplete = (): Error =>
    unreadable(input.path, `it is truncated or damaged, so some frames are missing. ${REPAIR}`);
  const ending = await endingOf(input, container);
  if (ending === "short") throw incomplete();

  const packets = new Packets();
  let [last, furthest]: [Packet | undefined, number] = [undefined, 0];
  const firstBreak = await visitPackets(input, reader, {
    ...task,
    withData: onPacket !== undefined,
    onPacket(packet) {
      onPacket?.(packet);
      if (last) packets.add(last);
      last = packet;
      if (packet.offset > furthest) furthest = packet.offset;
    },
  });
  const [isTransport, breaksAtEnd] = [container === "mpegts", firstBreak > furthest];
  packets.isCut = ending === "cut" || (ending === "open" && breaksAtEnd && !isTransport);
  const hasLosses = !Number.isNaN(firstBreak) && !(packets.isCut && breaksAtEnd);
  if (hasLosses && !isTransport) throw incomplete();
  packets.hasDropouts = hasLosses;
  // Matroska's demuxer itself leaves out a packet that the file ends in.
  const isLastWhole = container === "matroska" ? firstBreak >= input.size : !breaksAtEnd;
  packets.dropsLast = packets.isCut && (MPEG_STREAMS.includes(container) || !isLastWhole);
  if (packets.dropsLast) packets.sinceFirstKey++;
  else packets.add(last!);
  if (packets.isCut) packets.dropFramesAfterGap(header);
  return packets;
}
