// De-identified copies in the state folder: one folder for each footage, with a note, the copy and its contact sheet.
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { byNaturalOrder, FileFormat, inputFault, namesIn, writePrivately } from "@surgkit/base/internal";
import { isSheetCurrent, type Decisions } from "@surgkit/study/privacy";
import { isProvenance, whyWithdrawn, type Provenance } from "@surgkit/video";
import { z } from "zod";
import { ApiError } from "../api-error.js";
import { copySchema, type Copy, type CopyPart } from "./schemas.js";

const noteSchema = z.object({
  recording: z.string(),
  made: copySchema.shape.made
    .unwrap()
    .extend({
      name: z.string().regex(/^case-[0-9a-f]+$/),
      provenance: z.custom<Provenance>(isProvenance),
      /** What the models learnt from whose predictions are among its labels. */
      learntFrom: z.array(z.custom<Provenance>(isProvenance)).optional(),
      /** The suggestions that it shows because they were dismissed. */
      dismissed: z.array(z.string()),
    })
    .optional(),
});
type Note = z.infer<typeof noteSchema>;

const FORMAT = new FileFormat({ name: "surgkit-studio-copy", version: 1, schema: noteSchema });

export interface CopyFile {
  path: string;
  /** Changes when the copy is made again. */
  at: string;
}

export class Copies {
  /** Hidden, so that no search for recordings looks in it, wherever the state folder is. */
  readonly root: string;

  constructor(
    state: string,
    private readonly decisions: Decisions,
  ) {
    this.root = join(state, ".copies");
  }

  placesOf(footage: string): { out: string; sheets: string } {
    return { out: join(this.root, footage, "copy"), sheets: join(this.root, footage, "sheet") };
  }

  /** Without `made`, the copy is being made, and cannot be fetched. */
  note(footage: string, note: Note): Promise<void> {
    return writePrivately(join(this.root, footage, "note.json"), JSON.stringify(FORMAT.stamp(noteSchema.parse(note))));
  }

  async describe(footage: string): Promise<Copy | undefined> {
    const note = await this.#read(footage);
    if (!note) return undefined;
    const { recording, made } = note;
    if (!made || !existsSync(this.#pathOf({ footage, part: "video" }, made.name)))
      return { footage, recording, state: "unfinished", hasSheet: false };
    if (await this.#isWithdrawn(footage, made)) return { footage, recording, state: "withdrawn", hasSheet: false };
    const hasSheet = await isSheetCurrent(this.#pathOf({ footage, part: "sheet" }, made.name));
    return { footage, recording, state: "ready", made, hasSheet };
  }

  async list(only?: string): Promise<Copy[]> {
    const copies: Copy[] = [];
    for (const name of only ? [only] : await namesIn(this.root)) {
      const copy = copySchema.shape.footage.safeParse(name).success && (await this.describe(name));
      if (copy) copies.push(copy);
    }
    return copies.sort((a, b) => byNaturalOrder(a.recording, b.recording));
  }

  /** Refuses what may not be sent at this moment. */
  async locate(wanted: CopyPart): Promise<CopyFile> {
    const copy = await this.describe(wanted.footage);
    if (copy?.state === "withdrawn" || (copy?.made && wanted.part === "sheet" && !copy.hasSheet))
      throw new ApiError(410, "EXCLUDED_FOOTAGE", "It shows something that has been hidden since. Export it again.");
    if (!copy?.made || (wanted.part === "labels" && !copy.made.hasLabels))
      throw new ApiError(404, "FILE_NOT_FOUND", "There is no such copy now. Export it again.");
    return { path: this.#pathOf(wanted, copy.made.name), at: copy.made.at };
  }

  remove(footage: string): Promise<void> {
    return rm(join(this.root, footage), { recursive: true, force: true, maxRetries: 3 });
  }

  #pathOf({ footage, part }: CopyPart, name: string): string {
    const { out, sheets } = this.placesOf(footage);
    return part === "sheet" ? join(sheets, `${name}.html`) : join(out, `${name}.${part === "video" ? "mp4" : "json"}`);
  }

  /** A note that cannot be read leaves its copy to be made again, or deleted. */
  async #read(footage: string): Promise<Note | undefined> {
    const file = join(this.root, footage, "note.json");
    if (!existsSync(file)) return undefined;
    return FORMAT.read(file).catch((error: unknown) => (inputFault(error), { recording: "An unknown recording" }));
  }

  /** It is too while what hides its footage cannot be read. */
  async #isWithdrawn(footage: string, made: NonNullable<Note["made"]>): Promise<boolean> {
    const { provenance, learntFrom = [], dismissed } = made;
    for (const own of [provenance, ...learntFrom]) if (await whyWithdrawn(own).catch(inputFault)) return true;
    const standing = await this.decisions.dismissed(footage).catch((error: unknown) => void inputFault(error));
    return !dismissed.every((id) => standing?.includes(id));
  }
}
