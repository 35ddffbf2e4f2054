/** Turns tokens into text as they come. The pieces add up to the whole answer, trimmed, and split no character. */
export class TextStream {
  text = "";
  /** Tokens already turned into text. Decoding goes on from them, since a token's spacing depends on the one before. */
  #context: number[] = [];
  #pending: number[] = [];
  #heldSpace = "";

  constructor(
    private readonly decode: (ids: readonly number[]) => string,
    private readonly onText?: (text: string) => void,
  ) {}

  push(id: number): void {
    this.#pending.push(id);
    const piece = this.#pendingText();
    // A character's bytes may be spread over several tokens.
    if (piece && !piece.endsWith("\uFFFD")) this.flush();
  }

  flush(): void {
    const piece = this.text ? this.#heldSpace + this.#pendingText() : this.#pendingText().trimStart();
    [this.#context, this.#pending] = [this.#pending, []];
    const visible = piece.trimEnd();
    this.#heldSpace = piece.slice(visible.length);
    this.text += visible;
    if (visible) this.onText?.(visible);
  }

  #pendingText(): string {
    return this.decode([...this.#context, ...this.#pending]).slice(this.decode(this.#context).length);
  }
}
