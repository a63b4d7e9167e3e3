// Whether a stream's work can get at some bytes: mappings, access rights, the kind of memory, and its context.
import type { OpName } from "../../plan/op-table.js";
import { quote } from "../../support/index.js";
import { Fault } from "../findings.js";
import { advice } from "../fixes.js";
import type { Graph } from "../graphs/graph.js";
import type { Stream } from "../handles.js";
import { spaceOf } from "../memory/address-space.js";
import { isDeviceOnly, type Span } from "../memory/blocks.js";
import type { State } from "../state.js";
import type { Step } from "../step.js";
import { type Accesses, certainOf } from "../work.js";

export function requireMapped(span: Span): void {
  const space = spaceOf(span);
  const gap = space?.firstGap(span);
  if (gap === undefined) return;
  const unmap = space!.lastUnmap;
  const wasUnmapped = unmap && unmap.range.start <= gap && gap < unmap.range.end;
  throw new Fault(
    "not-mapped",
    `${quote(span.name)} has no pages at byte ${gap - span.block.offset} of ${quote(span.block.name)}`,
    advice("map", "Map pages there and grant access to them first, or unmap later."),
    [wasUnmapped ? unmap.step : span.block.created],
    [span.block.created],
  );
}

function requireGranted({ context }: Stream, span: Span, isWrite: boolean): void {
  for (const { rights, pages, made } of spaceOf(span)?.mappingsIn(span.offset, span.bytes) ?? []) {
    const access = rights.get(context.gpu);
    if (access === "read-write" || (access && !isWrite)) continue;
    throw new Fault(
      "not-device-accessible",
      `the GPU of ${quote(context.name)} ${access ? "may only read" : "has no access to"} the pages ${quote(pages.name)} under ${quote(span.name)}`,
      advice("grant", "Grant it access. Each new mapping starts with none."),
      [made],
      [span.block.created],
    );
  }
}

/** Skips freed memory that is held for a draft, whose pages may be gone by now. The launch checks it. */
export function requirePages(stream: Stream, accesses: Accesses): void {
  const [reads, writes] = [accesses.reads, accesses.writes].map((spans) => spans.filter(({ block }) => !block.isHeld));
  for (const span of reads) requireMapped(span);
  for (const span of writes) requireMapped(span);
  for (const span of reads) requireGranted(stream, span, false);
  for (const span of writes) requireGranted(stream, span, true);
}

export function requireDeviceAccess(stream: Stream, span: Span): void {
  if (span.memory.kind !== "host" || stream.context.gpu.pageableAccess) return;
  throw new Fault(
    "not-device-accessible",
    `${quote(span.name)} is pageable host memory, which the device cannot reach`,
    advice("pageable", `Allocate it as "pinned", "registered" or "managed", or copy it to the device first.`),
    [span.block.created],
  );
}

export function requireContextOf(stream: Stream, span: Span): void {
  const { context, kind, space } = span.memory;
  if (context === stream.context || !isDeviceOnly(kind) || space) return;
  if (stream.context.peers[kind as "device" | "async"].has(context)) return;
  const peerAccess =
    context.gpu === stream.context.gpu ? "" : `turn on peer access${kind === "async" ? " to its pool" : ""}, `;
  throw new Fault(
    "wrong-context",
    `${quote(span.name)} belongs to the context ${quote(context.name)}, but the stream ${quote(stream.name)} to ` +
      quote(stream.context.name),
    `Use a stream of ${quote(context.name)}, ${peerAccess}or copy the buffer across first.`,
    [span.block.created],
  );
}

/** From the first row to the last. The driver wants pages under the bytes between them too. */
function extentOf(rows: readonly Span[]): Span {
  const [first, last] = [rows[0], rows[rows.length - 1]];
  return first === last ? first : first.part(0, last.offset + last.bytes - first.offset);
}

const RUNS_ON_THE_GPU: ReadonlySet<OpName> = new Set(["fill", "kernel", "call"]);

/** Mappings, rights and peer access may all have changed since the graph was made. */
export function requireGraphReach(state: State, graph: Graph): void {
  if (graph.checkedVersion === state.reachVersion) return;
  const { nodes, touchesVirtualMemory } = graph.body;
  const each = (check: (stream: Stream, span: Span, isWrite: boolean, step: Step) => void): void => {
    for (const node of nodes) {
      const [{ stream, step }, { reads, writes }] = [node, certainOf(node)];
      const hasRows = step.op.op === "fill" || step.op.op === "copy";
      try {
        for (const span of hasRows && reads.length > 0 ? [extentOf(reads)] : reads) check(stream, span, false, step);
        for (const span of hasRows ? [extentOf(writes)] : writes) check(stream, span, true, step);
      } catch (thrown) {
        const fault = thrown as Fault;
        const kind = fault.kind === "not-mapped" ? "stale-graph" : fault.kind;
        throw fault.as(kind, `in the graph ${quote(graph.name)}, `, "", step);
      }
    }
  };
  if (touchesVirtualMemory) {
    each((_, span) => requireMapped(span));
    each(requireGranted);
    graph.forgetLaunches();
  }
  if (state.gpus.length > 1)
    each((stream, span, _, { op }) => RUNS_ON_THE_GPU.has(op.op) && requireContextOf(stream, span));
  graph.checkedVersion = state.reachVersion;
}
