import { WithdrawalGuard } from "./derived/guard.js";
import type { Origin } from "./derived/origin.js";
import { unsupported } from "./errors.js";
import { formatSize, sameSize, type Rectangle, type RgbImage, type Size } from "./image/image.js";
import { isCovered, outside, regionOf, type Region } from "./image/regions.js";
import { resizesFor, type Resizing } from "./image/resize.js";
import type { ViewOf } from "./image/view.js";
import type { Manifest } from "./manifest/manifest.js";
import { countBelow, rangesOf, subtract, type Range } from "./ranges.js";
import type { Source } from "./source.js";
import { addSeconds, ALL_TIME, positionsIn, type Span } from "./time.js";

/** A manifest, and when a source starts on that manifest's clock. */
export interface AppliedManifest {
  manifest: Manifest;
  start: number;
}

/** What a manifest, wherever it is or was, hides of this source's footage. */
export interface RememberedRules {
  manifest: string;
  positions: Range[];
  masks: Rectangle[];
  crops: Rectangle[];
}

export type PositionedSource = Pick<Part, "source" | "place">;

function checkFits(source: Source, manifest: Manifest): void {
  const { width, height } = source.size;
  const areas = [...manifest.masks, ...(manifest.crop ? [manifest.crop] : [])];
  const stray = areas.find((area) => area.x + area.width > width || area.y + area.height > height);
  if (!stray) return;
  throw unsupported(
    manifest.path,
    `its ${stray === manifest.crop ? "crop" : "mask"} of ${formatSize(stray)} at (${stray.x}, ${stray.y}) reaches outside ` +
      `the ${formatSize(source.size)} frames of ${source.path}. Measure it on a whole frame, as displayed.`,
  );
}

function intersect(crops: readonly Rectangle[]): Rectangle | undefined {
  const [x, y] = [Math.max(...crops.map(({ x }) => x)), Math.max(...crops.map(({ y }) => y))];
  const width = Math.min(...crops.map((area) => area.x + area.width)) - x;
  const height = Math.min(...crops.map((area) => area.y + area.height)) - y;
  return width > 0 && height > 0 ? { x, y, width, height } : undefined;
}

/** A crop that lies wholly in the right eye was chosen for that eye. */
function visibleArea(source: Source, crops: readonly Rectangle[]): Rectangle | undefined {
  if (crops.length === 0) return source.leftEye;
  const crop = intersect(crops);
  if (crop) return (source.leftEye && intersect([crop, source.leftEye])) ?? crop;
  throw unsupported(
    source.path,
    "the crops in its manifests do not overlap. Keep one of them: " + '"surgkit exclusions" lists them all.',
  );
}

/** A source in its place in a recording, with all that must be hidden of it. */
export class Part {
  /** Ascending positions that are in the span and not excluded. */
  readonly allowed: Range[];
  readonly size: Size;
  readonly masks: Rectangle[];
  readonly crop: Rectangle | undefined;

  constructor(
    readonly source: Source,
    readonly place: { start: number; firstIndex: number },
    readonly rules: readonly AppliedManifest[],
    readonly remembered: readonly RememberedRules[],
    private readonly request: { span: Span; exclude: readonly Span[] } = { span: ALL_TIME, exclude: [] },
  ) {
    for (const { manifest } of rules) checkFits(source, manifest);
    const masks = [...rules.map(({ manifest }) => manifest), ...remembered].flatMap(({ masks }) => masks);
    this.masks = [...new Map(masks.map((mask) => [`${formatSize(mask)} ${mask.x} ${mask.y}`, mask])).values()];
    const crops = [
      ...rules.flatMap(({ manifest }) => manifest.crop ?? []),
      ...remembered.flatMap(({ crops }) => crops),
    ];
    this.crop = visibleArea(source, crops);
    this.size = this.crop ?? source.size;
    const within = (span: Span, start: number): Range => positionsIn(source.times, span, start);
    this.allowed = subtract(within(request.span, place.start), [
      ...request.exclude.map((span) => within(span, place.start)),
      ...rules.flatMap(({ manifest, start }) =>
        [...manifest.exclude, ...manifest.skip].map((span) => within(span, start)),
      ),
      ...remembered.flatMap(({ positions }) => positions),
    ]);
  }

  /** The same part, with the same things hidden, for another span. */
  over(span: Span): Part {
    return new Part(this.source, this.place, this.rules, this.remembered, { ...this.request, span });
  }

  /**
   * No file shows the frames at the cut in a split stream, so nobody can have seen or excluded them there. They are
   * hidden unless both sides of the cut show as much as they would.
   */
  before(later: readonly Part[]): Part {
    const { source, place, rules, remembered, request } = this;
    const { seam = { start: 0, end: 0 } } = source.piece ?? {};
    if (seam.start === seam.end) return this;
    const shows = (part: Part, position: number): boolean =>
      new Part(part.source, part.place, part.rules, part.remembered).allows(position);
    const next = later.find((part) => part.source.id === source.piece!.nextId);
    const isNextShown =
      !next || (shows(next, 0) && next.#hidden().every((region) => isCovered(region, this.#hidden())));
    if (isNextShown && shows(this, seam.start - 1)) return this;
    const timeAt = (position: number): number => addSeconds(place.start, source.times[position] ?? source.duration);
    const exclude = [...request.exclude, { from: timeAt(seam.start), to: timeAt(seam.end) }];
    return new Part(source, place, rules, remembered, { ...request, exclude });
  }

  #hidden(): Region[] {
    const { display } = this.source;
    return [
      ...this.masks.map((mask) => regionOf(mask, display)),
      ...(this.crop ? outside(regionOf(this.crop, display)) : []),
    ];
  }

  /** Of whatever is made from the frames at these positions: this source first, and then what it was cut from. */
  originsOf(positions: readonly number[]): Origin[] {
    const [{ id, series, pictures, piece, origins }, hidden] = [this.source, this.#hidden()];
    // A frame at a cut is withdrawn with the frame on either side, as it is hidden with them.
    const isAtCut = piece && positions.some((position) => position >= piece.seam.start && position < piece.seam.end);
    const own = (isAtCut ? [...positions, piece.seam.start - 1] : positions).map((position) => pictures[position]!);
    const next = isAtCut && piece.nextId ? [{ id: piece.nextId, pictures: rangesOf([0]), hidden }] : [];
    const named = series && series.id !== id ? { id, series: series.id } : { id };
    return [{ ...named, pictures: rangesOf(own), hidden }, ...next, ...origins];
  }

  indexAt(position: number): number {
    return this.place.firstIndex + (this.source.indices?.[position] ?? position);
  }

  positionOf(index: number): number | undefined {
    const { indices, times } = this.source;
    const local = index - this.place.firstIndex;
    const position = indices ? countBelow(indices, local) : local;
    return position >= 0 && position < times.length && this.indexAt(position) === index ? position : undefined;
  }

  allows(position: number): boolean {
    return this.allowed.some(({ start, end }) => position >= start && position < end);
  }

  viewWith(resizing?: Resizing): ViewOf {
    const { source, masks, crop } = this;
    return (size) => {
      if ((crop || masks.length > 0) && !sameSize(size, source.size)) {
        throw unsupported(
          source.path,
          `its frames change from ${formatSize(source.size)} to ${formatSize(size)}, so its crop and masks ` +
            "would miss what they hide. Split it where the size changes, and give each piece its own manifest.",
        );
      }
      return { masks, crop, resizes: resizesFor(crop ?? size, resizing) };
    };
  }

  /** Hands on the frames at these positions, until one has been hidden since the recording was opened. */
  async *guarded(positions: readonly number[], images: AsyncIterable<RgbImage>): AsyncGenerator<RgbImage, void> {
    const guard = new WithdrawalGuard(this.source.path);
    let taken = 0;
    for await (const image of images) {
      await guard.check(this.originsOf([positions[taken++]!]));
      yield image;
    }
  }

  read(positions: readonly number[], signal: AbortSignal | undefined, resizing?: Resizing): AsyncIterable<RgbImage> {
    return this.guarded(positions, this.source.read(positions, signal, this.viewWith(resizing)));
  }
}
