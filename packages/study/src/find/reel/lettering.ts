// Draws a line of text with Unifont, which comes with the package and has a glyph for every character of the basic
// plane. So a caption needs no font of the system and no filter of ffmpeg, and nothing in it is ever interpreted.
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { getOrInsert } from "@surgkit/base/internal";
import type { RgbImage } from "@surgkit/video";
import type { Bidi } from "bidi-js";
import type { Font } from "fontkit";

/** Unifont's glyphs are squares on a grid this high, of which two rows lie below the baseline. */
export const LINE_DOTS = 16;
const ASCENT = 14;
const FONT_FILE = "@fontsource/unifont/files/unifont-latin-400-normal.woff";

interface Glyph {
  advance: number;
  dots: [x: number, y: number][];
}

function glyphOf(font: Font, character: string): Glyph {
  const code = character.codePointAt(0)!;
  const { path, advanceWidth } = font.glyphForCodePoint(font.hasGlyphForCodePoint(code) ? code : 0xfffd);
  const toDots = (units: number): number => Math.round((units * LINE_DOTS) / font.unitsPerEm);
  // Each upright edge turns the winding of the dots to its right.
  const turns: [x: number, y: number, by: number][] = [];
  let [start, pen] = [
    [0, 0],
    [0, 0],
  ] as [[number, number], [number, number]];
  for (const { command, args } of path.commands) {
    const next = command === "closePath" ? start : (args.slice(-2).map(toDots) as [number, number]);
    if (command === "moveTo") start = next;
    else
      for (let y = Math.min(pen[1], next[1]); y < Math.max(pen[1], next[1]); y++)
        turns.push([pen[0], y, Math.sign(next[1] - pen[1])]);
    pen = next;
  }
  turns.sort((a, b) => a[1] - b[1] || a[0] - b[0]);
  const dots: Glyph["dots"] = [];
  let winding = 0;
  for (const [i, [from, y, by]] of turns.entries()) {
    winding += by;
    for (let x = from; winding !== 0 && x < (turns[i + 1]?.[0] ?? from); x++) dots.push([x, ASCENT - 1 - y]);
  }
  return { advance: toDots(advanceWidth), dots };
}

/** By Arabic letter: its forms alone and last and, if it joins the next, first and between. Unicode lists them so. */
const ARABIC_FORMS = new Map<string, string[]>();
for (const [first, last] of [
  [0xfe80, 0xfef4],
  [0xfb50, 0xfbb1],
  [0xfbfc, 0xfbff],
] as const)
  for (let code = first; code <= last; code++)
    getOrInsert(ARABIC_FORMS, String.fromCharCode(code).normalize("NFKC"), () => []).push(String.fromCharCode(code));

const withArabicJoined = (text: string): string =>
  text.replace(/\p{Script=Arabic}/gu, (letter: string, at: number) => {
    const formsAt = (place: number): string[] => ARABIC_FORMS.get(text[place] ?? "") ?? [];
    const joins = (place: number): boolean => formsAt(place).length === 4 && formsAt(place + 1).length > 1;
    return formsAt(at)[Number(joins(at - 1)) + 2 * Number(joins(at))] ?? letter;
  });

export class Lettering {
  readonly #glyphs = new Map<string, Glyph>();

  private constructor(
    private readonly font: Font,
    private readonly bidi: Bidi,
  ) {}

  static async load(): Promise<Lettering> {
    const require = createRequire(import.meta.url);
    const [{ create }, bytes] = await Promise.all([import("fontkit"), readFile(require.resolve(FONT_FILE))]);
    return new Lettering(create(bytes) as Font, (require("bidi-js") as () => Bidi)());
  }

  /**
   * The fields in white from left to right, each dot `scale` pixels wide. Where they are wider than `width` pixels, the
   * last loses its middle.
   */
  draw(image: RgbImage, fields: readonly string[], at: { x: number; y: number; width: number; scale: number }): void {
    const { scale } = at;
    let pen = 0;
    for (const field of fields) {
      for (const { advance, dots } of this.#fitted(field, at.width / scale - pen)) {
        for (const [x, y] of dots) {
          if (pen + x < 0 || (pen + x + 1) * scale > at.width || y < 0 || y >= LINE_DOTS) continue;
          for (let row = 0; row < scale; row++) {
            const start = 3 * ((at.y + y * scale + row) * image.width + at.x + (pen + x) * scale);
            image.data.fill(255, start, start + 3 * scale);
          }
        }
        pen += advance;
      }
      pen += LINE_DOTS;
    }
  }

  #fitted(text: string, room: number): Glyph[] {
    const glyph = (character: string): Glyph =>
      getOrInsert(this.#glyphs, character, () => glyphOf(this.font, character));
    const plain = withArabicJoined(
      text
        .normalize()
        .replace(/[\s\p{Cc}]/gu, " ")
        .replace(/\p{Cf}/gu, ""),
    )
      // The font has none of these, and reordering would split their halves.
      .replace(/[\u{10000}-\u{10ffff}]/gu, "\ufffd");
    const glyphs = Array.from(this.bidi.getReorderedString(plain, this.bidi.getEmbeddingLevels(plain)), glyph);
    let over = glyphs.reduce((total, { advance }) => total + advance, 0) - room;
    if (over <= 0) return glyphs;
    for (over += glyph("…").advance; over > 0 && glyphs.length > 0;)
      over -= glyphs.splice(glyphs.length >> 1, 1)[0]!.advance;
    return glyphs.toSpliced((glyphs.length + 1) >> 1, 0, glyph("…"));
  }
}
