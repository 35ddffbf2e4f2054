// Footage with text in it, drawn without a font.
import { randomUniform } from "@surgkit/base/internal";
import type { Rectangle, RgbImage, Size } from "@surgkit/video";

type Colour = readonly [number, number, number];

/** Rows of three cells, from the top, as octal digits. */
const GLYPHS: Record<string, string> = {
  ...{ 0: "75557", 1: "26227", 2: "71747", 3: "71317", 4: "55711", 5: "74717", 6: "74757", 7: "71111", 8: "75757" },
  ...{ 9: "75717", ":": "02020", " ": "00000", A: "25755", D: "65556", E: "74647", H: "55755", L: "44447" },
  ...{ P: "75744", T: "72222", U: "55557" },
};

export interface Caption {
  text: string;
  x: number;
  y: number;
  /** The side of a cell. A letter is five high. */
  cell?: number;
  colour?: Colour;
  opacity?: number;
}

export function boundsOf({ text, x, y, cell = 2 }: Caption): Rectangle {
  return { x, y, width: (4 * text.length - 1) * cell, height: 5 * cell };
}

export function fill({ width, height, data }: RgbImage, area: Rectangle, colour: Colour, opacity = 1): void {
  for (let y = Math.max(0, area.y); y < Math.min(height, area.y + area.height); y++) {
    for (
      let at = 3 * (y * width + Math.max(0, area.x));
      at < 3 * (y * width + Math.min(width, area.x + area.width));
      at++
    )
      data[at]! += opacity * (colour[at % 3]! - data[at]!);
  }
}

function write(image: RgbImage, { text, x, y, cell = 2, colour = [255, 255, 255], opacity }: Caption): void {
  for (const [place, letter] of [...text].entries()) {
    for (const [row, cells] of [...GLYPHS[letter]!].entries()) {
      for (const column of [0, 1, 2].filter((column) => Number(cells) & (4 >> column)))
        fill(
          image,
          { x: x + (4 * place + column) * cell, y: y + row * cell, width: cell, height: cell },
          colour,
          opacity,
        );
    }
  }
}

/** Drifting red folds with highlights, in a circle on black. */
export function drawScene(
  time: number,
  captions: readonly Caption[],
  size: Size = { width: 256, height: 144 },
): RgbImage {
  const { width, height } = size;
  const image = { width, height, data: new Uint8Array(width * height * 3) };
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      if (Math.hypot(x - width / 2, y - height / 2) > 0.6 * height) continue;
      const light = 0.6 + 0.3 * Math.sin((x + 9 * time) / 5 + 2 * Math.sin((y + 5 * time) / 7));
      const at = 3 * (y * width + x);
      [image.data[at], image.data[at + 1], image.data[at + 2]] = [230 * light, 120 * light, 110 * light];
    }
  }
  const places = randomUniform({ seed: 1, purpose: "highlights" }, 60);
  for (let i = 0; i < places.length; i += 3) {
    const x = Math.round((width - height * 0.8) / 2 + ((places[i]! * height + 7 * time) % (height * 0.8)));
    const side = 2 + Math.floor(5 * places[i + 2]!);
    fill(
      image,
      { x, y: Math.round((0.1 + 0.75 * places[i + 1]!) * height), width: side, height: side },
      [255, 255, 255],
    );
  }
  for (const caption of captions) write(image, caption);
  return image;
}
