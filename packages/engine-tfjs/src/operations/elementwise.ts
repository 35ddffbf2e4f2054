import type { BinaryOperation, UnaryOperation } from "@surgkit/core/experimental";
import type { Differentiated } from "../tape.js";
import { keepingOnly, scalar, type Value } from "../value.js";

/** GELU's tanh form equals x · sigmoid(x · (LINEAR + CUBIC · x²)), which takes fewer passes over memory. */
const LINEAR = 2 * Math.sqrt(2 / Math.PI);
const CUBIC = LINEAR * 0.044715;

/** Frees each step's input as soon as it is used, so that the next step writes into memory that is still in cache. */
function inSteps(x: Value, ...steps: ((previous: Value) => Value)[]): Value {
  const last = steps.at(-1);
  return last ? keepingOnly(() => last(inSteps(x, ...steps.slice(0, -1)))) : x;
}

const geluTanhGate = (x: Value): Value =>
  inSteps(
    x,
    () => x.map("Square"),
    (square) => square.mul(CUBIC),
    (scaled) => scaled.add(LINEAR),
    (factor) => factor.mul(x),
    (argument) => argument.map("Sigmoid"),
  );

const normalCdf = (x: Value): Value =>
  inSteps(
    x,
    () => x.mul(Math.SQRT1_2),
    (scaled) => scaled.map("Erf"),
    (erf) => erf.add(1),
    (doubled) => doubled.mul(0.5),
  );

const normalDensity = (x: Value): Value =>
  x
    .map("Square")
    .mul(-0.5)
    .map("Exp")
    .div(Math.sqrt(2 * Math.PI));

/** The slope of x · gate, where gate = sigmoid(u) and `xTimesSlopeOfU` is x · du/dx. */
const gatedSlope = (gate: Value, xTimesSlopeOfU: Value): Value => gate.map("SigmoidGrad", xTimesSlopeOfU).add(gate);

/** Each gradient reads either the input or the output, so only one is kept. */
type Unary = { forward: (x: Value) => Value } & (
  { fromInput: (x: Value, upstream: Value) => Value } | { fromOutput: (y: Value, upstream: Value) => Value }
);

const UNARY: Record<UnaryOperation, Unary> = {
  neg: { forward: (x) => x.map("Neg"), fromOutput: (_, upstream) => upstream.map("Neg") },
  exp: { forward: (x) => x.map("Exp"), fromOutput: (y, upstream) => upstream.mul(y) },
  log: { forward: (x) => x.map("Log"), fromInput: (x, upstream) => upstream.div(x) },
  sqrt: { forward: (x) => x.map("Sqrt"), fromOutput: (y, upstream) => upstream.div(y.mul(2)) },
  tanh: { forward: (x) => x.map("Tanh"), fromOutput: (y, upstream) => y.map("TanhGrad", upstream) },
  sigmoid: { forward: (x) => x.map("Sigmoid"), fromOutput: (y, upstream) => y.map("SigmoidGrad", upstream) },
  silu: {
    forward: (x) => x.mul(x.map("Sigmoid")),
    fromInput: (x, upstream) => upstream.mul(gatedSlope(x.map("Sigmoid"), x)),
  },
  gelu: {
    forward: (x) => x.mul(normalCdf(x)),
    fromInput: (x, upstream) => upstream.mul(normalCdf(x).add(x.mul(normalDensity(x)))),
  },
  geluTanh: {
    forward: (x) => x.mul(geluTanhGate(x)),
    fromInput(x, upstream) {
      const slopeOfU = keepingOnly(() =>
        x
          .map("Square")
          .mul(3 * CUBIC)
          .add(LINEAR),
      );
      return upstream.mul(gatedSlope(geluTanhGate(x), x.mul(slopeOfU)));
    },
  },
};

export function unary(operation: UnaryOperation, x: Value): Differentiated {
  const definition = UNARY[operation];
  const value = definition.forward(x);
  const [read, gradient] = "fromInput" in definition ? [x, definition.fromInput] : [value, definition.fromOutput];
  return { value, reads: [[read]], gradients: (upstream) => [() => gradient(read, upstream)] };
}

/** Their gradients have the result's shape. */
const BINARY: Record<BinaryOperation, (a: Value, b: Value) => Differentiated> = {
  add: (a, b) => ({ value: a.add(b), gradients: (upstream) => [() => upstream, () => upstream] }),
  sub: (a, b) => ({ value: a.sub(b), gradients: (upstream) => [() => upstream, () => upstream.map("Neg")] }),
  mul: (a, b) => ({
    value: a.mul(b),
    reads: [[b], [a]],
    gradients: (upstream) => [() => upstream.mul(b), () => upstream.mul(a)],
  }),
  div: (a, b) => ({
    value: a.div(b),
    reads: [[b], [a, b]],
    gradients: (upstream) => [() => upstream.div(b), () => upstream.mul(a.div(b).div(b)).map("Neg")],
  }),
  maximum(a, b) {
    // Equal values share the gradient, as in PyTorch.
    const share = (own: Value, other: Value): Value =>
      own.compare("Greater", other).add(own.compare("Equal", other).mul(0.5));
    return {
      value: a.map("Maximum", b),
      reads: [
        [a, b],
        [a, b],
      ],
      gradients: (upstream) => [() => upstream.mul(share(a, b)), () => upstream.mul(share(b, a))],
    };
  },
};

export function binary(operation: BinaryOperation, a: Value, b: Value): Differentiated {
  const result = BINARY[operation](a, b);
  return {
    ...result,
    gradients: (upstream) => result.gradients(upstream).map((gradient, i) => () => gradient().sumTo([a, b][i]!.shape)),
  };
}

export function withScalar(operation: BinaryOperation, a: Value, b: number): Differentiated {
  if (operation !== "maximum") return BINARY[operation](a, scalar(b));
  // As in PyTorch's clamp, a value on the bound keeps its whole gradient.
  return {
    value: a.map("Maximum", b),
    reads: [[a]],
    gradients: (upstream) => [() => upstream.mul(a.compare("GreaterEqual", b))],
  };
}
