import { z } from "zod";
import { ID } from "../identity/picture-digest.js";
import { isCovered, regionSchema } from "../image/regions.js";
import { overlap, rangeSchema } from "../ranges.js";
import { excludedPictures, hiddenRegions, rulesOn, type FootageRecord } from "../registry/record.js";

/** The pictures of one file or folder that something was made from. */
export interface Origin {
  id: string;
  /** Where a prefix picked some images of a numbered series, the id of the whole series. */
  series?: string;
  /** Numbered as the pictures are shown when nothing is trimmed. `end` is past the last. */
  pictures: { start: number; end: number }[];
  /** What was masked or cropped away: left, top, right and bottom, as shares of the stored picture. */
  hidden: [left: number, top: number, right: number, bottom: number][];
}

export const originsSchema: z.ZodType<Origin[]> = z.array(
  z.object({
    id: z.string().regex(ID),
    series: z.string().regex(ID).optional(),
    pictures: z.array(rangeSchema),
    hidden: z.array(regionSchema),
  }),
);

/** Some of its pictures have been excluded since, or more of them is masked or cropped than was. */
export type Withdrawal = "excluded" | "masked";

/** The id that exclusions are filed under. */
export const footageOf = ({ id, series }: Pick<Origin, "id" | "series">): string => series ?? id;

export function withdrawalOf({ pictures, hidden }: Origin, record: FootageRecord): Withdrawal | undefined {
  const rules = rulesOn(record, pictures);
  if (excludedPictures(rules).some((ranges) => overlap(ranges, pictures))) return "excluded";
  return hiddenRegions(rules).every((region) => isCovered(region, hidden)) ? undefined : "masked";
}
