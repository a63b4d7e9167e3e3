// What a kernel may have touched beyond what was measured.
import type { Entry } from "../../log/reader.js";
import type { Owner } from "../memory/address-map.js";
import type { Touches } from "../memory/touches.js";
import type { VirtualMemory } from "../memory/virtual-memory.js";
import { type Access, holds } from "./accesses.js";

/** As native/recorder/kernels/parameters.h packs an address with its position. */
const POSITIONS = 4;
const WHOLE_PARAMETER = 1;
const LIKE_TENSOR_MAP = 2;
/** Kernels of libraries that may keep tensor maps anywhere in their parameters. */
const MAY_USE_TENSOR_MAPS = /nvjet|cudnn_generated|sm_?(9|1\d)\d|tma/i;
/** These work on the whole of each tensor that they are given. */
const USES_WHOLE_TENSORS = /^(nvjet|cudnn_generated)/;
/** The least that a tensor map moves. */
const LEAST_TILE_BYTES = 16;
/** How far a guess reaches in a library's pool, where nothing says where a buffer ends. */
const POOL_GUESS_BYTES = 512;
const MOST_CONSTANTS = 64;

export const addressesOf = ({ tail }: Entry): number[] => tail.map((each) => Math.floor(each / POSITIONS));

export interface Evidence {
  readonly entry: Entry;
  readonly mangledName: string;
  readonly measured: readonly Access[];
  readonly declared: readonly Access[];
  /** Whether the measurement is complete. Even then it lacks what patches cannot see, such as access by tensor maps. */
  readonly isWhole: boolean;
}

export class Guesses {
  /** The program has made a tensor map, so a parameter that looks like one may be one. */
  hasTensorMaps = false;
  /** For each kernel, the buffers that it last reached through pointers in memory. */
  private readonly reached = new Map<number, Owner[]>();
  /** By their address, the variables that the user's code has uploaded. */
  private readonly constants = new Map<number, { readonly page: Owner; readonly end: number }>();

  constructor(private readonly virtualMemory: VirtualMemory) {}

  /** `touches` has what was measured and declared. */
  addTo(touches: Touches, evidence: Evidence): void {
    const { entry, mangledName, measured, declared, isWhole } = evidence;
    const { name: kernel, node, isResting } = entry.fields;
    if (isWhole && !node)
      this.reached.set(
        kernel,
        [...touches.owners].filter((owner) => !touches.isPointedTo(owner)),
      );
    const trustsStructs = !isWhole || MAY_USE_TENSOR_MAPS.test(mangledName);

    touches.addresses.forEach((address, index) => {
      // A struct's unused bytes often hold stale pointers.
      const position = entry.tail[index] % POSITIONS;
      const isTrusted =
        position === WHOLE_PARAMETER || trustsStructs || (position === LIKE_TENSOR_MAP && this.hasTensorMaps);
      const owner = isTrusted ? touches.ownerOf(address) : undefined;
      if (!owner || holds(declared, address)) return;
      if (owner.isFreed && !node && (position !== WHOLE_PARAMETER || isWhole || isResting)) return;
      if (isWhole && (owner.isOneBuffer ? touches.hasMet(owner) : holds(measured, address))) return;
      if (isWhole && !node && declared.length === 0 && USES_WHOLE_TENSORS.test(mangledName))
        addFirstTile(touches, owner, address);
      this.guess(touches, owner, address);
    });
    for (const owner of isWhole ? [] : (this.reached.get(kernel) ?? [])) {
      if (!owner.isFreed) this.guess(touches, owner, owner.start);
    }
  }

  noteUpload(page: Owner, start: number, end: number): void {
    if (this.constants.size < MOST_CONSTANTS) this.constants.set(start, { page, end: Math.min(end, page.end) });
  }

  /**
   * Patches do not see loads of `__constant__` variables, so the kernel may have read any uploaded variable. A variable
   * that a kernel is seen to touch is not `__constant__`, and is dropped from the list.
   */
  addConstantsTo(touches: Touches, measured: readonly Access[]): void {
    for (const [start, { page, end }] of this.constants) {
      if (measured.some((each) => each.start < end && start < each.end)) this.constants.delete(start);
      else touches.name("mayRead", page, start, end);
    }
  }

  private guess(touches: Touches, owner: Owner, address: number): void {
    let end = owner.isOneBuffer && !owner.blocks ? owner.end : Math.min(owner.end, address + POOL_GUESS_BYTES);
    if ((owner.parent ?? owner).kind === "addresses") end = this.virtualMemory.mappedEnd(address, end);
    touches.name("mayWrite", owner, address, end);
  }
}

/** The access's length is a guess, but its first bytes are certain. A tensor that nothing has written is an output. */
function addFirstTile(touches: Touches, owner: Owner, address: number): void {
  if (owner.kind !== "tensor") return;
  touches.name(owner.isWritten ? "reads" : "writes", owner, address, Math.min(owner.end, address + LEAST_TILE_BYTES));
}
