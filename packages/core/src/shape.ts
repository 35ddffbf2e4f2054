import { invalidArgument } from "@surgkit/base/internal";

export type Shape = readonly number[];

export function elementCount(shape: Shape): number {
  return shape.reduce((count, size) => count * size, 1);
}

export function formatShape(shape: Shape): string {
  return `[${shape.join(", ")}]`;
}

export function sameShape(a: Shape, b: Shape): boolean {
  return a.length === b.length && a.every((size, axis) => size === b[axis]);
}

export function checkShape(operation: string, shape: Shape): void {
  if (shape.every((size) => Number.isInteger(size) && size >= 0) && Number.isSafeInteger(elementCount(shape))) return;
  throw invalidArgument(`${operation}: ${formatShape(shape)} is not a shape. Sizes are whole numbers, 0 or more.`);
}

export function expectShape(operation: string, name: string, actual: Shape, expected: Shape): void {
  if (sameShape(actual, expected)) return;
  throw invalidArgument(`${operation}: ${name} must have shape ${formatShape(expected)}, not ${formatShape(actual)}.`);
}

/** Negative axes count from the end. */
export function resolveAxis(operation: string, axis: number, shape: Shape): number {
  if (Number.isInteger(axis) && axis >= -shape.length && axis < shape.length)
    return (axis + shape.length) % shape.length;
  throw invalidArgument(`${operation}: shape ${formatShape(shape)} has no axis ${axis}.`);
}

/** NumPy's rule: align the last axes, and stretch those of size 1. */
export function broadcastShapes(operation: string, a: Shape, b: Shape): Shape {
  const rank = Math.max(a.length, b.length);
  return Array.from({ length: rank }, (_, axis) => {
    const [left, right] = [a[axis + a.length - rank] ?? 1, b[axis + b.length - rank] ?? 1];
    if (left === right || right === 1) return left;
    if (left === 1) return right;
    throw invalidArgument(`${operation}: shapes ${formatShape(a)} and ${formatShape(b)} do not broadcast.`);
  });
}

/** Fills in the one size that may be given as -1. */
export function resolveReshape(from: Shape, to: Shape): Shape {
  const open = to.indexOf(-1);
  const shape = open < 0 ? [...to] : to.with(open, elementCount(from) / -elementCount(to));
  if (elementCount(shape) !== elementCount(from) || !shape.every((size) => Number.isInteger(size) && size >= 0)) {
    throw invalidArgument(`reshape: ${formatShape(from)} cannot become ${formatShape(to)}.`);
  }
  return shape;
}
