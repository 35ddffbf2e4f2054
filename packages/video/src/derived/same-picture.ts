import { countBelow } from "../ranges.js";
import { internalsOf, refAt, type Recording } from "../recording.js";
import { footageId, type Source } from "../source.js";
import { footageOf } from "./origin.js";

/** Each footage that a source shows, with its pictures in order. A clip's frames are taken to be spread evenly over those. */
function footageIn(source: Source): { id: string; pictures: ArrayLike<number> }[] {
  const own = { id: footageId(source), pictures: source.pictures };
  const [origin] = source.origins;
  if (!origin) return [own];
  const pictures = origin.pictures.flatMap(({ start, end }) =>
    Array.from({ length: end - start }, (_, i) => start + i),
  );
  return [own, { id: footageOf(origin), pictures }];
}

/** When `other` shows the picture that `recording` has at `time`, as a copy, a trim or a clip of the same footage may. */
export function timesOfSamePicture(recording: Recording, time: number, other: Recording): number[] {
  const { parts } = internalsOf(recording);
  const { source, place } = parts.findLast((part) => part.place.start <= time + 1e-6) ?? parts[0]!;
  const position = Math.min(countBelow(source.times, time - place.start - 1e-6), source.times.length - 1);
  return footageIn(source).flatMap(({ id, pictures }) => {
    const picture = pictures[Math.floor((position * pictures.length) / source.times.length)]!;
    return internalsOf(other).parts.flatMap((part) =>
      footageIn(part.source).flatMap((shown) => {
        // A clip at a lower rate may have passed over that very picture.
        const rank = countBelow(shown.pictures, picture);
        if (shown.id !== id || rank === shown.pictures.length || picture < shown.pictures[0]!) return [];
        return refAt({ part, position: Math.floor((rank * part.source.times.length) / shown.pictures.length) }).time;
      }),
    );
  });
}
