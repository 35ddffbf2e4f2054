import { SurgkitError } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import { unscoped } from "./scope.js";
import { elementCount, expectShape, formatShape, type Shape } from "./shape.js";
import { Tensor } from "./tensor.js";

/** A weight: a tensor that outlives every scope and can be replaced. */
export class Parameter implements Disposable {
  readonly shape: Shape;
  #value: Tensor | undefined;

  /** Borrows a first value, or takes a shape and waits for `assign`. */
  constructor(initial: Tensor | Shape) {
    this.shape = initial instanceof Tensor ? initial.shape : [...initial];
    if (initial instanceof Tensor) this.assign(initial);
  }

  /** Borrowed: it is freed by the next `assign`. */
  get value(): Tensor {
    if (this.#value) return this.#value;
    throw new SurgkitError("DISPOSED", `A ${formatShape(this.shape)} parameter was never loaded, or has been freed.`);
  }

  assign(value: Tensor): void {
    expectShape("assign", "the value", value.shape, this.shape);
    this.swap(unscoped(() => value.detach()))?.dispose();
  }

  /** @internal Exchanges ownership of the value. */
  swap(value: Tensor | undefined): Tensor | undefined {
    const previous = this.#value;
    this.#value = value;
    return previous;
  }

  dispose(): void {
    this.swap(undefined)?.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** Owns a model's parameters by name. Layers declare theirs here, so a model can be checked and sized before it loads. */
export class ParameterSet implements Disposable {
  #all = new Map<string, Parameter>();
  #prefix = "";

  declare(name: string, shape: Shape): Parameter {
    const fullName = this.#prefix + name;
    if (this.#all.has(fullName)) throw invalidArgument(`The parameter ${fullName} is declared twice.`);
    const parameter = new Parameter(shape);
    this.#all.set(fullName, parameter);
    return parameter;
  }

  /** A view of the parameters whose names begin with `name` and a dot. */
  under(name: string): ParameterSet {
    const view = new ParameterSet();
    view.#all = this.#all;
    view.#prefix = `${this.#prefix}${name}.`;
    return view;
  }

  /** In order of declaration, named relative to this view. */
  entries(): [string, Parameter][] {
    return [...this.#all]
      .filter(([name]) => name.startsWith(this.#prefix))
      .map(([name, parameter]) => [name.slice(this.#prefix.length), parameter]);
  }

  dispose(): void {
    for (const [, parameter] of this.entries()) parameter.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** How many numbers these parameters hold, whether or not they are loaded. */
export function parameterCount(entries: readonly (readonly [string, Parameter])[]): number {
  return entries.reduce((count, [, { shape }]) => count + elementCount(shape), 0);
}
