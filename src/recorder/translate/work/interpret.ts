// Adjusts a kernel's measured accesses. Correct kernels do things that would be false alarms if taken literally.
import type { Owner } from "../memory/address-map.js";
import type { Memory } from "../memory/memory.js";
import { type Access, type AccessKind, guessOf } from "./accesses.js";

const WIDEST_FLAG_BYTES = 8;
const MOST_FLAGS = 64;
/** A kernel that waits for the host runs for longer than this, since the recorder holds the host up at first. */
const LEAST_POLLING_MICROS = 500;
const MOST_PADDING_BYTES = 15;
const STRUCT_ALIGN = 8;
const TENSOR_MAP_BYTES = 128;

export interface Circumstances {
  /** The user's own code launched it. */
  readonly isDirect: boolean;
  readonly site: string | undefined;
  readonly micros: number;
  /** It had one thread, which loaded many times with no store in between. */
  readonly mayPoll: boolean;
}

const byStart = (first: Access, second: Access): number => first.start - second.start;

/** Adds to `rest` the parts of `accesses` that lie in no hole. Both lists must be in order of their starts. */
function addWithout(rest: Access[], accesses: readonly Access[], holes: readonly Access[]): void {
  let next = 0;
  for (const { kind, start, end } of accesses) {
    let at = start;
    while (next < holes.length && holes[next].end <= at) next++;
    for (let index = next; at < end && index < holes.length && holes[index].start < end; index++) {
      if (at < holes[index].start) rest.push({ kind, start: at, end: holes[index].start });
      at = Math.max(at, holes[index].end);
    }
    if (at < end) rest.push({ kind, start: at, end });
  }
}

/**
 * A footprint does not show whether a byte was written before it was read. So a byte with both counts as only written:
 * that is no uninitialized read, and it races with everything that the read would.
 */
function withoutOwnOutput(measured: readonly Access[]): Access[] {
  const outputs = measured.filter(({ kind }) => kind === "writes" || kind === "mayWrite").sort(byStart);
  const inputs: Access[] = [];
  const only = (wanted: AccessKind): Access[] => measured.filter(({ kind }) => kind === wanted);
  addWithout(inputs, only("reads"), outputs);
  addWithout(inputs, only("atomics"), outputs);
  return inputs.concat(outputs, only("mayRead"));
}

/** The small reads of host memory that may be polls of a flag. A patch cannot tell a volatile load from any other. */
function flagsAmong({ allocations }: Memory, measured: readonly Access[]): Access[] {
  const mayBeFlag = ({ kind, start, end }: Access): boolean =>
    kind === "reads" && end - start <= WIDEST_FLAG_BYTES && allocations.liveIn(start)?.isHostVisible === true;
  return measured.filter(mayBeFlag).slice(0, MOST_FLAGS);
}

const isWithin = (outer: Access, { start, end }: Access): boolean => outer.start <= start && end <= outer.end;

/** The gaps between the fields of structs. A later kernel may copy those along, and must not find them undefined. */
function paddingAmong({ allocations }: Memory, measured: readonly Access[]): Access[] {
  const writes = measured.filter(({ kind }) => kind === "writes");
  const gapAfter = (index: number): number => writes[index + 1]?.start - writes[index]?.end;
  return writes.flatMap(({ end: start }, index): Access[] => {
    const isInside = gapAfter(index) <= MOST_PADDING_BYTES;
    const owner =
      isInside || gapAfter(index - 1) <= MOST_PADDING_BYTES ? allocations.innermostAt(start - 1) : undefined;
    if (!owner?.isOneBuffer || owner.kind === "tensor" || owner.isHostVisible) return [];
    const end = isInside ? writes[index + 1].start : Math.ceil(start / STRUCT_ALIGN) * STRUCT_ALIGN;
    return start < end && end <= owner.end ? [{ kind: "mayWrite", start, end }] : [];
  });
}

/**
 * A PyTorch operator may allocate scratch space, load it unwritten, and drop the values. The allocation and the launch
 * then have the same site.
 */
const isOperatorsScratch = (tensor: Owner, { isDirect, site }: Circumstances): boolean =>
  !isDirect && site !== undefined && tensor.site === site;

/** For a kernel that builds its own tensor maps, the only measured accesses are atomics on the space for those maps. */
const buildsTensorMaps = (measured: readonly Access[]): boolean =>
  measured.every(({ kind, start, end }) => kind === "atomics" && (end - start) % TENSOR_MAP_BYTES === 0);

export function interpret(
  memory: Memory,
  measured: readonly Access[],
  declared: readonly Access[],
  circumstances: Circumstances,
): Access[] {
  const { isDirect, micros, mayPoll } = circumstances;
  const flags = !isDirect || micros >= LEAST_POLLING_MICROS ? flagsAmong(memory, measured) : [];
  // A kernel that kept loading one word and touched no other was waiting for the host. A store to that word is part of
  // the exchange, for instance to say that it gave up. Any other kernel's store to host memory may be a result, which
  // must not be read early.
  const onlyPolls = mayPoll && flags.length === 1 && measured.every((access) => isWithin(flags[0], access));
  const isBuilder = measured.length > 0 && buildsTensorMaps(measured);
  return withoutOwnOutput(measured)
    .concat(declared, paddingAmong(memory, measured))
    .map((access) => {
      const { kind, start, end } = access;
      if (onlyPolls && isWithin(flags[0], access)) return { kind: guessOf(kind), start, end };
      if (kind === "writes" || kind === "mayRead") return access;
      const owner = memory.allocations.innermostAt(start);
      if (!owner) return access;
      // The kernel wrote fields with gaps between them, and the last struct may end in such a gap too.
      if (kind === "mayWrite")
        return end < owner.end && owner.end - end <= MOST_PADDING_BYTES ? { ...access, end: owner.end } : access;
      const isBlank = owner.kind === "tensor" && !owner.isWritten && end <= owner.end;
      const isExcused = isBlank && (isBuilder || isOperatorsScratch(owner, circumstances));
      const isFlag = flags.some((flag) => isWithin(flag, access));
      return isExcused || isFlag ? { kind: guessOf(kind), start, end } : access;
    });
}
