// Each context has its own legacy stream and waits only for its own work, so the plan models it as a separate GPU.
import type { Plan } from "../plan.js";

export interface Stream {
  readonly name: string;
  readonly context: Context;
  /** It is the legacy stream, or takes turns with that. */
  readonly isBlocking: boolean;
}

export class Context {
  readonly legacy: Stream;
  readonly streams = new Set<Stream>();
  readonly streamsByThread = new Map<number, Stream>();

  constructor(
    readonly name: string,
    legacyName: string,
  ) {
    this.legacy = { name: legacyName, context: this, isBlocking: true };
    this.streams.add(this.legacy);
  }
}

export class Contexts {
  readonly all = [new Context("main", "legacy")];
  private readonly byHandle = new Map<number, Context>();
  /** A plan has no op that ends a GPU, so the GPU of an ended context is reused for the next new one. */
  private readonly spare = [...this.all];

  constructor(
    private readonly plan: Plan,
    private readonly onNew: (name: string) => void,
  ) {}

  /** Some calls need no context, and have the handle 0. */
  of(handle: number): Context {
    const known = handle ? this.byHandle.get(handle) : this.all[0];
    if (known) return known;
    const context = this.spare.pop() ?? this.add();
    this.byHandle.set(handle, context);
    return context;
  }

  /** Undefined for one that was never used. */
  end(handle: number): Context | undefined {
    const context = this.byHandle.get(handle);
    if (context) this.spare.push(context);
    this.byHandle.delete(handle);
    return context;
  }

  private add(): Context {
    const name = `context ${this.all.length + 1}`;
    const context = new Context(name, `default stream of ${name}`);
    this.plan.add({ op: "gpu", id: name, legacy: context.legacy.name });
    // Grant all peer access. It needs no check, since a kernel that lacked it would crash visibly.
    for (const { name: other } of this.all) {
      for (const pool of [false, true]) {
        this.plan.add({ op: "peer-access", context: name, of: other, pool });
        this.plan.add({ op: "peer-access", context: other, of: name, pool });
      }
    }
    this.all.push(context);
    this.onNew(name);
    return context;
  }
}
