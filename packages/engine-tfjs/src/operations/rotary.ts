import type { Differentiated } from "../tape.js";
import { concatenated, type Value } from "../value.js";

const WIDTH_AXIS = 3;

function halves(x: Value): [Value, Value] {
  const width = x.shape[WIDTH_AXIS]!;
  return [x.slice(WIDTH_AXIS, 0, width / 2), x.slice(WIDTH_AXIS, width / 2, width)];
}

function rotate(x: Value, cos: Value, sin: Value): Value {
  const [first, second] = halves(x);
  return concatenated([first.mul(cos).sub(second.mul(sin)), second.mul(cos).add(first.mul(sin))], WIDTH_AXIS);
}

export function rotary(x: Value, cos: Value, sin: Value): Differentiated {
  const ofCos = (upstream: Value): Value => {
    const [first, second] = halves(upstream.mul(x));
    return first.add(second);
  };
  const ofSin = (upstream: Value): Value => {
    const [[first, second], [ofFirst, ofSecond]] = [halves(x), halves(upstream)];
    return ofSecond.mul(first).sub(ofFirst.mul(second));
  };
  return {
    value: rotate(x, cos, sin),
    reads: [[cos, sin], [x], [x]],
    gradients: (upstream) => [
      () => rotate(upstream, cos, sin.map("Neg")),
      () => ofCos(upstream).sumTo(cos.shape),
      () => ofSin(upstream).sumTo(sin.shape),
    ],
  };
}
