import type { Block, Memory, Span } from "../../core/simulator/index.js";
import { describeValue, InputError } from "../../core/support/index.js";
import type { Backend } from "../backend.js";
import { HeldWaits } from "../execution/held-waits.js";
import { OpenWaits } from "../execution/open-waits.js";
import { Polls } from "../execution/polls.js";
import { GivenAddresses, Wrappers } from "../memory/known-addresses.js";
import type { Settings } from "../settings.js";
import { Scheduler } from "./scheduler.js";
import { Session } from "./session.js";

const SIMULATED_HOLD_MILLISECONDS = 250;

/** What all the handles of one Device share. */
export class Runtime {
  readonly session: Session;
  readonly scheduler: Scheduler;
  /** The Device's own stream. */
  readonly stream: string;
  /** What a buffer is unless its options say otherwise. */
  readonly defaultKind: "device" | "managed";
  stagingArena: Block | undefined = undefined;
  /** See memory/upload-cache.ts. Its least recently used entry comes first. */
  readonly uploadCache = { entries: new Map<string, Block>(), openGuards: 0 };
  /** How many graphs that are not freed use each block. */
  readonly graphUses = new WeakMap<Block, number>();
  /** For each arena with `poison`, the byte that its new leases are filled with. */
  readonly poisons = new WeakMap<Memory, number>();
  /** The arenas whose freed leases go back only when the host has waited for their work. */
  readonly drainingArenas = new WeakSet<Block>();
  readonly wrappers = new Wrappers();
  readonly givenAddresses = new GivenAddresses();
  readonly openWaits: OpenWaits;
  /** Undefined if a wait ends as soon as the GPU is done. */
  readonly heldWaits: HeldWaits | undefined;
  /** Undefined if a query gives the GPU's own answer. */
  readonly polls: Polls | undefined;
  /** Set while a callback runs: its arguments, and the frees of those arguments, which are put off until it returns. */
  inCallback: { readonly spans: readonly Span[]; readonly frees: Span[] } | undefined = undefined;

  constructor(
    readonly backend: Backend,
    readonly settings: Settings,
  ) {
    this.session = new Session(backend, settings);
    this.scheduler = new Scheduler(this.session, settings.trackEvents);
    this.stream = settings.sharesStream ? this.scheduler.sharedStream() : "main";
    this.defaultKind = settings.managed ? "managed" : "device";
    this.openWaits = new OpenWaits(this.session.state);
    const { holdWaits = backend.realMemory ? 0 : SIMULATED_HOLD_MILLISECONDS } = settings;
    if (holdWaits > 0) this.session.watchers.add((this.heldWaits = new HeldWaits(holdWaits)));
    if (holdWaits > 0 || !backend.realMemory) this.polls = new Polls(this.heldWaits);
  }

  close(): void {
    this.heldWaits?.close();
    this.wrappers.dispose();
    this.session.close();
  }

  /** Checks that a handle is of this class, and of this Device. */
  own<Handle extends { readonly runtime: Runtime }>(
    what: string,
    handle: unknown,
    type: abstract new (...parameters: never[]) => Handle,
  ): Handle {
    if (!(handle instanceof type)) throw new InputError(`Expected ${what}, not ${describeValue(handle)}.`);
    if (handle.runtime === this) return handle;
    throw new InputError(`This is ${what} of another Device. Each Device works only with its own.`);
  }
}
