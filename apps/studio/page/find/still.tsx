// A picture of any recording. Only while it is in sight is it loaded, and its recording watched for exclusions.
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Span } from "../../src/schemas.js";
import { footageAddress } from "../api.js";
import { useInSight } from "../in-sight.js";
import { useRecording, type LiveDetails } from "../player/watch.js";
import { isHidden, type Example } from "./finding.js";

const WIDTH = 320;

/** The recordings whose pictures are in sight, as they are now. */
export const watched = new Map<string, LiveDetails>();

interface Props extends Example {
  /** It counts as excluded if any of this is. */
  span: Span;
  onExcluded: (isExcluded: boolean) => void;
  onSight?: () => void;
}

function LiveStill({ recording, time, span, onExcluded }: Props): VNode | null {
  const { details, failure } = useRecording(recording);
  const [broken, setBroken] = useState<string>();
  const isExcluded = details && isHidden(span, details);
  useLayoutEffect(() => {
    if (isExcluded !== undefined) onExcluded(isExcluded);
  }, [isExcluded]);
  useLayoutEffect(() => {
    if (details && !details.stale) watched.set(recording, details);
    // After the next view has been drawn.
    return () => void setTimeout(() => watched.get(recording) === details && watched.delete(recording));
  }, [details]);
  if (isExcluded) return <>Hidden</>;
  if (!details || details.stale) return failure ? <>No picture</> : null;
  const source = footageAddress("api/frame", { recording, time, width: WIDTH, version: details.version });
  if (broken === source) return <>No picture</>;
  // A picture whose address changes would stay on screen until the new one has loaded.
  return <img key={source} src={source} alt="" onError={() => setBroken(source)} />;
}

export function Still(props: Props): VNode {
  const [frame, isInSight] = useInSight<HTMLSpanElement>();
  useLayoutEffect(() => {
    if (isInSight) props.onSight?.();
  });
  return (
    <span class="still" ref={frame}>
      {isInSight && <LiveStill {...props} />}
    </span>
  );
}
