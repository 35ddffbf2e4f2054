import { extname } from "node:path";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { tooLarge, unreadable, unsupported } from "../errors.js";
import { CONTAINERS, type Input } from "../file/input.js";
import { IMAGE_EXTENSION, MAX_SIDE } from "../image/image.js";
import { loadLibav } from "./addon.js";
import type { Demuxing, Failure, Jobs, Libav, NativeReader } from "./protocol.js";

function explain(path: string, { failure, detail }: Failure): Error {
  if (failure === "kind" || (failure === "invalid" && IMAGE_EXTENSION.test(path))) {
    return unsupported(
      path,
      "it is not a video file of a supported kind. Still images, sound files and playlists are not read. " +
        "Give a video file, a folder of numbered frames, or a manifest that lists such files.",
    );
  }
  switch (failure) {
    case "invalid":
      return unreadable(path, `it is damaged or is not a video (${detail}). Check that it plays in a player.`);
    case "stream":
      return unreadable(path, "it has no video stream. Check that it is the right file, and copied in full.");
    case "codec":
      return unsupported(path, "ffmpeg does not know its codec. Export it as H.264 from the recorder's own software.");
    case "large":
      return tooLarge(path, detail);
    case "io":
      return new SurgkitError("READ_FAILED", `Cannot read ${path}: ${detail}. Check its disk, and try again.`);
    case "memory":
      return new SurgkitError("OUT_OF_MEMORY", `Reading ${path} ran out of memory. Run fewer jobs at once.`);
    case "misuse":
    case "closed":
      return new Error(detail);
  }
}

const CLOSED: Failure = { failure: "closed", detail: "The reader was closed." };

interface Waiting {
  settle: (result: object) => void;
  /** Kept from being collected while the thread may write to them. */
  args: unknown;
}

/** Made apart from `Reader`, since a callback that could reach one would keep it from ever being collected. */
function deliverTo(waiting: Waiting[], onEnd: () => void): (result: object) => void {
  return (result) => {
    if ("ended" in result) {
      for (const { settle } of waiting.splice(0)) settle(CLOSED);
      onEnd();
    } else waiting.shift()!.settle(result);
  };
}

/** One thread with one open file. It keeps Node alive only while it is awaited, so a caller may drop it and exit. */
export class Reader {
  readonly #native: NativeReader;
  readonly #waiting: Waiting[] = [];
  readonly #ended: Promise<void>;
  #awaited = 0;
  #isClosed = false;

  constructor(
    libav: Libav,
    private readonly input: Input,
    demuxing: Demuxing,
    private readonly signal: AbortSignal | undefined,
  ) {
    let onEnd!: () => void;
    this.#ended = new Promise((resolve) => (onEnd = resolve));
    const { extents, path, isWrapped } = input;
    const source = { extents, name: isWrapped ? "" : `video${extname(path)}`, containers: CONTAINERS.join() };
    const { unpacks, dropsLast } = demuxing;
    this.#native = new libav.Reader(
      { ...source, maxSide: MAX_SIDE, unpacks, dropsLast },
      deliverTo(this.#waiting, onEnd),
    );
  }

  /** How many jobs it has yet to finish. */
  get backlog(): number {
    return this.#waiting.length;
  }

  /** Queues a job, and returns what awaits its result. A failure also fails every later job. */
  queue<Name extends keyof Jobs>(name: Name, ...args: Parameters<Jobs[Name]>): () => Promise<ReturnType<Jobs[Name]>> {
    this.signal?.throwIfAborted();
    if (this.#isClosed) throw explain(this.input.path, CLOSED);
    (this.#native[name] as (...args: unknown[]) => void)(...args);
    const settled = new Promise<object>((settle) => this.#waiting.push({ settle, args }));
    return async () => {
      const result = await this.#await(settled);
      this.signal?.throwIfAborted();
      if ("failure" in result) throw explain(this.input.path, result as Failure);
      return result as ReturnType<Jobs[Name]>;
    };
  }

  run<Name extends keyof Jobs>(name: Name, ...args: Parameters<Jobs[Name]>): Promise<ReturnType<Jobs[Name]>> {
    return this.queue(name, ...args)();
  }

  stop(): void {
    this.#isClosed = true;
    this.#native.close();
  }

  /** Resolves once its file is closed. */
  close(): Promise<void> {
    this.stop();
    return this.#await(this.#ended);
  }

  async #await<T>(promise: Promise<T>): Promise<T> {
    if (this.#awaited++ === 0) this.#native.keepAlive(true);
    const result = await promise;
    if (--this.#awaited === 0) this.#native.keepAlive(false);
    return result;
  }
}

/** The readers of one input. An abort stops them all, even while none is awaited. */
export class Readers implements AsyncDisposable {
  readonly all: Reader[] = [];
  readonly #stop = (): void => {
    for (const reader of this.all) reader.stop();
  };

  private constructor(
    readonly libav: Libav,
    private readonly input: Input,
    private readonly signal: AbortSignal | undefined,
  ) {
    signal?.addEventListener("abort", this.#stop);
  }

  static async of(input: Input, task: TaskOptions): Promise<Readers> {
    return new Readers(await loadLibav(task), input, task.signal);
  }

  open(demuxing: Demuxing = {}): Reader {
    this.signal?.throwIfAborted();
    this.all.push(new Reader(this.libav, this.input, demuxing, this.signal));
    return this.all.at(-1)!;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.signal?.removeEventListener("abort", this.#stop);
    await Promise.all(this.all.map((reader) => reader.close()));
  }
}
