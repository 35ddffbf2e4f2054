import { formatClock, formatElapsed, formatTimestamp } from "@surgkit/base/internal";
import { expect, test } from "vitest";

test.each([
  [0, "00:00:00.000", "0:00", "0:00", "0:00:00"],
  [1.5, "00:00:01.500", "0:01", "0:01.5", "0:00:01.5"],
  [10.04, "00:00:10.040", "0:10", "0:10.04", "0:00:10"],
  [59.996, "00:00:59.996", "0:59", "1:00", "0:01:00"],
  [600, "00:10:00.000", "10:00", "10:00", "0:10:00"],
  [3723.1, "01:02:03.100", "1:02:03", "1:02:03.1", "1:02:03.1"],
  [360_000, "100:00:00.000", "100:00:00", "100:00:00", "100:00:00"],
])("%d seconds", (seconds, ...written) => {
  expect([formatTimestamp(seconds), formatClock(seconds), formatClock(seconds, 2), formatElapsed(seconds)]).toEqual(
    written,
  );
});
