import type { NameSpace } from "../../core/plan/fields.js";
import { type NameUse, nameUsesOf } from "../../core/plan/name-uses.js";
import type { Op } from "../../core/plan/op-table.js";
import { InputError, quote } from "../../core/support/index.js";
import { type Block, type Context, type Event, type Graph, isBuffer, isOnHost } from "./things.js";
import type { Named, Node, Recording, Stamp, Stream } from "./things.js";

/** Whether memory is freed for good. It then has no kind, so it cannot be bad input for being of the wrong kind. */
const isGone = ({ freed, memory }: Block): boolean => freed && !memory.outlives;

/** The namespaces. A name that maps to null would have been bound by an op that was skipped. */
export class Names {
  readonly buffer = new Map<string, Named | null>();
  readonly stream = new Map<string, Stream | null>();
  readonly event = new Map<string, Event | null>();
  readonly graph = new Map<string, Graph | null>();
  readonly stamp = new Map<string, Stamp | null>();
  readonly context = new Map<string, Context | null>();
  readonly draft = new Map<string, Recording | null>();
  readonly node = new Map<string, Node | null>();
  readonly scope = new Map<string, null>();

  /** Throws on bad input. Gives false if the op uses a name whose binding was skipped. */
  check(op: Op, line: number): boolean {
    const uses = nameUsesOf(op);
    let isUsable = true;
    for (const { space, name, binds } of uses) {
      const meaning = this[space].get(name);
      if (binds ? this.isTaken(space, name) : meaning === undefined) {
        throw new InputError(`The ${space} ${quote(name)} ${binds ? "is still in use" : "was never bound"}.`, { line });
      }
      if (!binds && meaning === null) isUsable = false;
    }
    if (!this.hasRightSorts(op, uses)) throw new InputError(`A name is of the wrong sort for "${op.op}".`, { line });
    return isUsable;
  }

  /** Marks the names that a skipped op would have bound. */
  skip(op: Op): void {
    for (const { space, name, binds } of nameUsesOf(op)) {
      if (binds && space === "event") this.bindEvent(name, null);
      else if (binds) this[space].set(name, null);
    }
  }

  /** Binds an event's name. Any other event that had the name is gone. */
  bindEvent(name: string, event: Event | null): void {
    const old = this.event.get(name);
    if (old && old !== event) old.gone = true;
    this.event.set(name, event);
  }

  private isTaken(space: NameSpace, name: string): boolean {
    if (space !== "buffer") return ["stream", "context", "draft"].includes(space) && Boolean(this[space].get(name));
    const buffer = this.buffer.get(name);
    return buffer ? !buffer.isView && !buffer.block.freed : false;
  }

  /** Whether each name stands for the kind of thing that the op needs. A skipped name always passes. */
  private hasRightSorts(op: Op, uses: readonly NameUse[]): boolean {
    const is = (name: string, fits: (block: Block, isView: boolean) => boolean): boolean => {
      const buffer = this.buffer.get(name);
      return !buffer || fits(buffer.block, buffer.isView);
    };
    const isOwn = (name: string, role: Block["role"]): boolean =>
      is(name, (block, isView) => block.role === role && !isView);

    if ("after" in op && op.after) {
      const draft = this.draft.get(op.into!);
      const nodes = op.after.map((name) => this.node.get(name));
      if (draft && nodes.some((node) => node && node.request.recording !== draft)) return false;
    }
    switch (op.op) {
      case "stamp":
      case "free":
        return true;
      case "reserve":
        return isOwn(op.arena, "arena");
      case "map":
        return isOwn(op.pages, "pages") && isOwn(op.to, "addresses");
      case "grant":
        return isOwn(op.to, "addresses");
      case "unmap":
        return isOwn(op.from, "addresses");
      case "block":
        return is(op.of, (block) => isBuffer(block) && (!block.memory.recording || isGone(block)));
      case "destroy":
        return op.stream === undefined || this.stream.get(op.stream)?.role !== "legacy";
    }
    if (op.op === "copy" && op.staged && [op.from, op.to].every((name) => is(name, (block) => !isGone(block)))) {
      if (!is(op.from, ({ memory }) => memory.kind === "host")) return false;
      if (!is(op.to, ({ memory }) => !isOnHost(memory.kind))) return false;
    }
    return uses.every(({ space, name, binds }) => space !== "buffer" || binds || is(name, isBuffer));
  }
}
