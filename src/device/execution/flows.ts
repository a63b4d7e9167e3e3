// Follows a program's flows (chains of callbacks and awaits) through Node's async hooks. This is all heuristic, and
// only decides the order in which held waits end.

/** A flow that sleeps this often without calling a Device is taken for a heartbeat or a poll, and delays no wait. */
export const MOST_SLEEPS = 4;
/** The followers of each promise are counted in a ring buffer, indexed by async id. */
const ID_MASK = 2 ** 20 - 1;

/** Node has no public way to ask how long a timer is, or whether it was cleared. */
export interface NodeTimer {
  readonly _idleTimeout: number;
  readonly _repeat: number | null;
  readonly _destroyed: boolean;
  hasRef(): boolean;
}

/** The async context of one chain. */
interface Flow {
  readonly sleeps: number;
  /** The async id of the callback that set the flow's latest timer. Timers set in one callback count as one sleep. */
  readonly setIn: number;
}

const AWAKE: Flow = { sleeps: 0, setIn: -1 };
const IDLE: Flow = { sleeps: MOST_SLEEPS, setIn: -1 };

export interface Flows {
  start(): void;
  stop(): void;
  noteCall(): void;
  /** The file operations that have not called back. Node 26 leaves some out of its own list of active resources. */
  readonly fileRequests: Set<number>;
  /**
   * Call this inside the `then` that an `await` invokes. The function that it returns tells whether anything awaits the
   * async function that contains the `await`.
   */
  followedTest(): () => boolean;
}

type NodeHooks = ReturnType<typeof process.getBuiltinModule<"node:async_hooks">>;

export const nodeHooks = (): NodeHooks | undefined => globalThis.process?.getBuiltinModule?.("node:async_hooks");

/** Calls `onTimer` for each timer set by a flow that is not idle. `isAwaited` tells if a promise waits on it. */
export function watchFlows(onTimer: (timer: NodeTimer, isAwaited: () => boolean) => void): Flows | undefined {
  const hooks = nodeHooks();
  // Bun has the hooks, and never calls them.
  if (!hooks || process.versions.bun) return undefined;
  const flows = new hooks.AsyncLocalStorage<Flow>();
  // A timer may capture its async context before the hook has counted the sleep, so the new count is kept here too.
  const counted = new WeakMap<object, { from: Flow; to: Flow }>();
  const followers = new Uint8Array(ID_MASK + 1);
  const fileRequests = new Set<number>();
  let [calledIn, lastPromise, lastPromiseIn] = [-1, -1, -1];

  function noteTimer(id: number, timer: NodeTimer): void {
    const [from, setIn] = [flows.getStore() ?? AWAKE, hooks!.executionAsyncId()];
    if (timer._repeat) return void counted.set(timer, { from, to: IDLE });
    const missed = calledIn === setIn ? undefined : counted.get(hooks!.executionAsyncResource());
    const to = from.setIn === setIn ? from : { sleeps: (missed?.from === from ? missed.to : from).sleeps + 1, setIn };
    flows.enterWith(to);
    counted.set(timer, { from, to });
    // A sleep shows as a promise that is directly followed by the timer that settles it.
    const promise = lastPromise === id - 1 && lastPromiseIn === setIn ? lastPromise : undefined;
    if (to.sleeps <= MOST_SLEEPS) onTimer(timer, () => promise !== undefined && followers[promise & ID_MASK] > 0);
  }

  const hook = hooks.createHook({
    init(id, type, trigger, resource) {
      if (type === "Timeout") return noteTimer(id, resource as NodeTimer);
      if (type === "FSREQCALLBACK") fileRequests.add(id);
      if (type !== "PROMISE") return;
      followers[id & ID_MASK] = 0;
      followers[trigger & ID_MASK]++;
      lastPromise = id;
      lastPromiseIn = hooks.executionAsyncId();
    },
    before: (id) => void (fileRequests.size > 0 && fileRequests.delete(id)),
  });

  return {
    fileRequests,
    start: (): void => void hook.enable(),
    stop(): void {
      hook.disable();
      flows.disable();
      fileRequests.clear();
    },
    noteCall(): void {
      calledIn = hooks.executionAsyncId();
      if (flows.getStore()?.sleeps) flows.enterWith(AWAKE);
    },
    followedTest(): () => boolean {
      const index = hooks.triggerAsyncId() & ID_MASK;
      // V8 counts the `await` itself as a follower.
      followers[index]--;
      return () => followers[index] > 0;
    },
  };
}
