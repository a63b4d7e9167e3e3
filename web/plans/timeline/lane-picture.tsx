import type { TimelineLane } from "memtwin";
import type { VNode } from "preact";
import { Icon } from "../../ui/icon.js";
import { clamp } from "../../ui/numbers.js";
import type { DrawnLink, LaneWindow } from "../worker/lane-index.js";
import { type LaneGeometry, NAMES_HEIGHT, OP_HEIGHT, type Route, ROW_HEIGHT } from "./lane-geometry.js";

function Link({ link, route }: { link: DrawnLink; route: Route }): VNode {
  const { start, end, turnX } = route;
  return (
    <g class={`link ${link.kind} ${link.isPossible ? "possible" : ""}`} data-lines={link.lines.join(" ")}>
      <path d={route.path} />
      {link.kind === "race" ? (
        <>
          <circle cx={start.x} cy={start.y} r={3.5} />
          <circle cx={end.x} cy={end.y} r={3.5} />
          {Math.abs(end.y - start.y) > ROW_HEIGHT && (
            <text transform={`translate(${turnX + 3.5} ${(start.y + end.y) / 2}) rotate(-90)`} text-anchor="middle">
              {link.isPossible ? "race?" : "race"}
            </text>
          )}
        </>
      ) : (
        <polygon points={route.arrowhead} />
      )}
    </g>
  );
}

/** The lane already says which stream or draft it is. */
function withoutLane(text: string, lane: TimelineLane | undefined): string {
  const ending = ` ${lane?.kind === "draft" ? "into" : "on"} ${JSON.stringify(lane?.name)}`;
  return text.endsWith(ending) ? text.slice(0, -ending.length) : text;
}

interface PictureProps {
  readonly window: LaneWindow;
  readonly geometry: LaneGeometry;
  readonly height: number;
  /** Where a step's row starts, from the picture's top. */
  readonly top: (step: number) => number;
  readonly showsGpus: boolean;
  readonly step: number;
  readonly onStep: (step: number) => void;
}

/** The rows in sight, their ops, and the links between them. */
export function LanePicture({ window, geometry, height, top, showsGpus, step, onStep }: PictureProps): VNode {
  const lanes = [undefined, ...window.lanes];
  const rowMiddle = (index: number): number => clamp(top(index) + ROW_HEIGHT / 2, -ROW_HEIGHT, height + ROW_HEIGHT);
  const across = (lane: number): { left: string; width: string } => ({
    left: `${geometry.left(lane)}px`,
    width: `${geometry.opWidth}px`,
  });
  const showsKind = ({ kind, name }: TimelineLane): boolean => geometry.opWidth > 110 && !name.startsWith(kind);
  return (
    <>
      {window.rows.map((row) => (
        <div
          class={`row ${row.step === step ? "current" : ""}`}
          style={{ top: `${top(row.step)}px`, height: `${ROW_HEIGHT}px` }}
          onClick={() => onStep(row.step)}
        >
          <span style={{ width: `${geometry.numberWidth}px` }}>{row.line}</span>
          {geometry.siteWidth > 0 && (
            <span class="site" style={{ left: `${geometry.numberWidth}px`, width: `${geometry.siteWidth}px` }}>
              <bdi>{row.site}</bdi>
            </span>
          )}
        </div>
      ))}
      {lanes.map((_, lane) => (
        <div class="rail" style={{ left: `${geometry.left(lane) + geometry.opWidth / 2}px` }} />
      ))}
      {window.rows.map(({ step: index, lane, text, thread, state, fault }) => (
        <div
          class={`op ${state} ${lane > 0 ? "queued" : ""} ${fault ? `has-${fault}` : ""}`}
          style={{ ...across(lane), top: `${top(index) + (ROW_HEIGHT - OP_HEIGHT) / 2}px` }}
          onClick={() => onStep(index)}
        >
          {fault && <Icon name={fault === "finding" ? "warn" : "info"} />}
          {withoutLane(text, lanes[lane])}
          {thread !== undefined && <i> in thread {thread}</i>}
        </div>
      ))}
      <svg width={geometry.width} height={height} aria-hidden="true">
        {window.links.map((link) => (
          <Link link={link} route={geometry.route(link, rowMiddle)} />
        ))}
      </svg>
      <div class="names" style={{ height: `${NAMES_HEIGHT}px` }}>
        <span style={{ width: `${geometry.numberWidth + geometry.siteWidth}px` }} />
        {lanes.map((each, lane) => (
          <div style={across(lane)} tabIndex={-1}>
            {each && showsGpus && <span class="muted">GPU {each.gpu} </span>}
            {each && showsKind(each) && <span class="muted">{each.kind} </span>}
            {each?.name ?? "host"}
          </div>
        ))}
      </div>
    </>
  );
}
