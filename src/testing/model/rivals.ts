import type { Op } from "../../core/plan/op-table.js";
import { leadsTo, type Moment } from "./order.js";
import { mappingsIn, piecesOf, shareAByte } from "./pieces.js";
import { type Access, type Deed, extentOf, type Node, overlap, type Request, type Span } from "./things.js";

type How = Access["how"];

const conflict = (one: How, other: How): boolean => one !== other || one === "write";

export const allows = (grant: Op<"grant">["access"], how: How): boolean =>
  grant === "read-write" || (grant === "read" && how === "read");

export function accessesOf(deed: Deed, spans: readonly Span[], how: How): Access[] {
  const { request, moment, line, stream } = deed;
  return spans.flatMap(piecesOf).map((piece) => ({ request, moment, line, stream, piece, how }));
}

/** Every earlier access that this one races with, given that it starts after `begun`. */
export function rivalsOf({ piece, how }: Access, begun: Moment): Access[] {
  const { accesses, births } = piece.memory;
  return accesses.filter(
    (earlier) =>
      conflict(earlier.how, how) &&
      overlap(earlier.piece, piece) &&
      !leadsTo(earlier.moment, begun) &&
      earlier.line >= (births.at(-1) ?? 0),
  );
}

/** Whether one op changes a byte through one mapping, and touches it through another. */
export function racesWithItself({ op }: Request, accesses: readonly Access[]): boolean {
  const mapped = op.op === "fill" ? [] : accesses.filter(({ piece }) => piece.mapping);
  return mapped.some(
    ({ piece, how }) =>
      how !== "read" &&
      mapped.some(
        ({ piece: other }) => other.mapping !== piece.mapping && other.memory === piece.memory && overlap(other, piece),
      ),
  );
}

/** The work that may still go through a mapping that an `unmap` ends, or whose access a `grant` changes. */
export function pendingWorkCutOff({ op, spans, context }: Request, host: Moment): Access[] {
  if (op.op !== "unmap" && op.op !== "grant") return [];
  const isCutOff = ({ piece }: Access): boolean => {
    const had = piece.mapping!.grants.get(context.gpu) ?? "none";
    return op.op === "unmap" || (had !== "none" && had !== (op.access ?? "read-write"));
  };
  return mappingsIn(spans[0])
    .flatMap((mapping) => mapping.pages.accesses.filter(({ piece }) => piece.mapping === mapping))
    .filter((access) => !leadsTo(access.moment, host) && isCutOff(access));
}

function touchesOf({ reads, writes, atomics }: Request, inner: readonly Node[] = []): (readonly [Span, How])[] {
  return [
    ...reads.map((span) => [span, "read"] as const),
    ...writes.map((span) => [span, "write"] as const),
    ...atomics.map((span) => [span, "atomic"] as const),
    ...inner.flatMap((node) => touchesOf(node.request, node.inner)),
  ];
}

const shareAnAddress = (one: Span, other: Span): boolean =>
  one.block.memory === other.block.memory && overlap(extentOf(one), extentOf(other));

/** The nodes of its recording that a new node would race with, as memory is mapped now. */
export function rivalNodesOf({ request, inner, moment }: Node): Node[] {
  const own = touchesOf(request, inner);
  const meets = ([span, how]: readonly [Span, How]): boolean =>
    own.some(
      ([ownSpan, ownHow]) => conflict(how, ownHow) && (shareAnAddress(span, ownSpan) || shareAByte(span, ownSpan)),
    );
  return request.recording!.nodes.filter(
    (node) => !leadsTo(node.moment, moment) && touchesOf(node.request, node.inner).some(meets),
  );
}
