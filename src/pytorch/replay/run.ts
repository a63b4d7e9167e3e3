import { aboutToUseHeap } from "../../core/support/index.js";
import type { FailedRequest, MemoryHistory, Peak } from "../history.js";
import { CachingAllocator } from "../model/allocator.js";
import type { Block, Pool } from "../model/blocks.js";
import { Cache } from "../model/cache.js";
import { roundedBytes, SMALL_BLOCK_BYTES } from "../model/sizes.js";
import type { Recording } from "../recording/recording.js";
import type { Release } from "../recording/releases.js";
import { DEFAULT_POOL, TRACE_ACTION } from "../snapshot.js";
import { ReplayDriver } from "./driver.js";
import { restoreFirstState } from "./first-state.js";
import type { Scenario } from "./scenario.js";

export interface Outcome {
  readonly history: MemoryHistory;
  readonly matchedPlacements: number;
  /** The first request whose address or failure differs from the recording, or -1. */
  readonly firstMismatchEvent: number;
  readonly retries: number;
  /** The lowest limit under which some refused segment would have been granted; infinite if none was refused. */
  readonly leastRefusedBytes: number;
  /** Fewer than the trace has if the run stopped at `mostOoms`. */
  readonly eventsRun: number;
  /** When the most bytes were requested, among the moments when the most were reserved. */
  readonly fullestEvent: number;
}

export interface RunOptions {
  /** Stops after this many OOMs. A real program stops at its first, and each one costs a walk over the cache. */
  mostOoms?: number;
  onProgress?: (share: number) => void;
  /** Sees each recorded allocation before the model does. If it gives a free block, that one is used. */
  steer?: (allocator: CachingAllocator, pool: Pool, id: number, bytes: number) => Block | undefined;
}

export const MOST_OOMS = 10_000;
const POINTER_BYTES = 8;
const PROGRESS_EVENTS = 2 ** 16;
const { alloc: ALLOC, free_requested: FREE_REQUESTED, free_completed: FREE_COMPLETED, oom: OOM } = TRACE_ACTION;

function raise(peak: Peak, bytes: number, event: number): void {
  if (bytes <= peak.bytes) return;
  peak.bytes = bytes;
  peak.event = event;
}

/**
 * One pass of the model over a recording. The allocator gets recorded addresses only for new segments and for the state
 * before the first event; it places every other block by itself.
 */
class Run {
  private readonly recording: Recording;
  private readonly driver: ReplayDriver;
  private readonly cache: Cache;
  private readonly allocator: CachingAllocator;
  private readonly live: (Block | undefined)[];
  /** Blocks that the program has freed, but that are still waiting for another stream. */
  private readonly pending = new Set<number>();
  private readonly address: Float64Array;
  private readonly bytes: Float64Array;
  private readonly endEvent: Int32Array;
  private readonly ooms: FailedRequest[] = [];
  private readonly peaks = {
    requested: { bytes: 0, event: -1 },
    allocated: { bytes: 0, event: -1 },
    reserved: { bytes: 0, event: -1 },
  };
  private readonly fullest = { bytes: 0, event: -1 };
  private requestedBytes = 0;
  private allocatedBytes = 0;
  private matchedPlacements = 0;
  private firstMismatchEvent = -1;

  constructor(
    private readonly scenario: Scenario,
    private readonly options: RunOptions,
  ) {
    const recording = (this.recording = scenario.recording);
    const { requests } = recording;
    this.driver = new ReplayDriver(recording);
    const { settings, rules, privatePools } = scenario;
    this.cache = new Cache(this.driver, rules.tieBreak);
    this.allocator = new CachingAllocator(this.cache, settings, rules, privatePools, () => {
      for (const id of this.pending) this.complete(id);
    });
    this.allocator.limitBytes = scenario.limitBytes;
    this.allocator.limitIsDevice = scenario.limitIsDevice;
    this.allocator.collectAboveBytes = scenario.collectAboveBytes;
    aboutToUseHeap(POINTER_BYTES * requests.address.length);
    this.live = new Array<Block | undefined>(requests.address.length).fill(undefined);
    this.address = new Float64Array(requests.address.length);
    this.bytes = new Float64Array(requests.address.length);
    this.endEvent = requests.endEvent.slice();
  }

  run(): Outcome {
    const { events, requests, releases } = this.recording;
    const eventCount = events.action.length;
    const { mostOoms = MOST_OOMS, onProgress } = this.options;
    this.start(mostOoms);
    for (const release of releases.filter(this.scenario.isForced)) {
      for (const id of this.scenario.awaitedAt(release)) this.endEvent[id] = release.requestEvent;
    }
    let eventsRun = 0;
    const runUpTo = (end: number): boolean => {
      while (eventsRun < end && this.ooms.length < mostOoms) {
        eventsRun = this.runEvents(eventsRun, Math.min(end, eventsRun + PROGRESS_EVENTS), mostOoms);
        onProgress?.(eventsRun / eventCount);
      }
      return this.ooms.length < mostOoms;
    };
    for (const release of releases) {
      if (!runUpTo(release.event)) break;
      // A private pool that releases memory is taken to be deleted, unless it made the request: a live pool releases
      // its own oversize blocks to make room.
      const asking = release.requestEvent < 0 ? DEFAULT_POOL : requests.pool[requests.ofEvent[release.requestEvent]];
      for (const pool of release.pools)
        if (pool !== DEFAULT_POOL && pool !== asking) this.allocator.abandonedOwners.add(pool);
      if (!this.scenario.isForced(release)) {
        this.emptyCache(release);
        continue;
      }
      this.allocator.limitBytes = this.scenario.limitAt(release);
      runUpTo(release.requestEvent + 1);
      this.allocator.limitBytes = this.scenario.limitBytes;
      // Any of these frees that the request did not have to wait for were still pending when it was served.
      this.driver.event = release.requestEvent + 1;
      for (const id of this.scenario.awaitedAt(release)) this.complete(id);
    }
    runUpTo(eventCount);

    const { requestedBytes, startEvent, freedEvent, stream, stack } = requests;
    const { address, bytes, endEvent, ooms, peaks, matchedPlacements, firstMismatchEvent } = this;
    const blocks = { address, bytes, requestedBytes, startEvent, freedEvent, endEvent, stream, stack };
    const { retries, leastRefusedBytes } = this.allocator;
    const history = { eventCount, blocks, segments: this.driver.spans(), ooms, peaks };
    const fullestEvent = this.fullest.event;
    return { history, matchedPlacements, firstMismatchEvent, retries, leastRefusedBytes, eventsRun, fullestEvent };
  }

  private start(mostOoms: number): void {
    const { requests } = this.recording;
    const { firstSegments } = this.scenario;
    if (firstSegments) {
      restoreFirstState(this.allocator, this.recording, firstSegments, (id, block) => this.use(id, block));
    } else {
      this.driver.onTrack = false;
      for (const id of requests.first) if (this.ooms.length < mostOoms) this.request(id);
    }
    for (const id of requests.first) if (requests.freedEvent[id] < 0) this.free(id);
    raise(this.peaks.reserved, this.cache.reservedBytes, -1);
  }

  private runEvents(from: number, to: number, mostOoms: number): number {
    const { action } = this.recording.events;
    const { ofEvent, freedEvent, displaced, address } = this.recording.requests;
    for (let event = from; event < to; event++) {
      const id = ofEvent[event];
      this.driver.event = event;
      if (action[event] === FREE_REQUESTED && event + 1 < to && this.isBriefFree(id, event)) {
        if (this.live[id]) this.allocatedBytes -= this.bytes[id];
        this.driver.event = ++event;
        this.complete(id);
      } else if (action[event] === FREE_REQUESTED || action[event] === FREE_COMPLETED) {
        if (freedEvent[id] === event) this.free(id);
        if (this.endEvent[id] === event) this.complete(id);
      } else if (action[event] === ALLOC) {
        if (displaced.size > 0 && displaced.has(event)) this.discard(displaced.get(event)!);
        const block = this.request(id);
        if (block?.address === address[id]) this.matchedPlacements++;
        else this.mismatch();
        if (!block && this.ooms.length >= mostOoms) return event + 1;
      } else if (action[event] === OOM) {
        if (this.request(id)) {
          // The model served a request that failed in the recording. The program never had the block, so free it at
          // once.
          this.mismatch();
          this.discard(id);
          this.endEvent[id] = event + 1;
        } else if (this.ooms.length >= mostOoms) return event + 1;
      }
    }
    return to;
  }

  private request(id: number): Block | undefined {
    const { requests } = this.recording;
    const bytes = roundedBytes(requests.requestedBytes[id], this.scenario.settings);
    const pool = this.cache.pool(requests.stream[id], requests.pool[id], bytes <= SMALL_BLOCK_BYTES);
    let block = this.options.steer?.(this.allocator, pool, id, bytes);
    if (block) this.allocator.take(block, bytes);
    else block = this.allocator.allocate(pool, bytes);
    if (block) this.use(id, block);
    else this.ooms.push({ event: this.driver.event, bytes, block: id });
    return block;
  }

  private use(id: number, block: Block): void {
    const { requests } = this.recording;
    const { event } = this.driver;
    this.live[id] = block;
    this.address[id] = block.address;
    this.bytes[id] = block.bytes;
    raise(this.peaks.requested, (this.requestedBytes += requests.requestedBytes[id]), event);
    if (requests.freedEvent[id] >= 0) raise(this.peaks.allocated, (this.allocatedBytes += block.bytes), event);
    const { reservedBytes } = this.cache;
    if (reservedBytes > this.peaks.reserved.bytes) this.fullest.bytes = -1;
    raise(this.peaks.reserved, reservedBytes, event);
    if (reservedBytes === this.peaks.reserved.bytes) raise(this.fullest, this.requestedBytes, event);
  }

  /** Most frees complete at the next event, before anything can wait for them. */
  private isBriefFree(id: number, event: number): boolean {
    const { events, requests } = this.recording;
    return (
      requests.freedEvent[id] === event &&
      this.endEvent[id] === event + 1 &&
      events.action[event + 1] === FREE_COMPLETED
    );
  }

  private free(id: number): void {
    if (!this.live[id]) return;
    if (this.driver.event >= 0) this.allocatedBytes -= this.bytes[id];
    this.pending.add(id);
  }

  private complete(id: number): void {
    const block = this.live[id];
    if (!block) return;
    this.live[id] = undefined;
    this.endEvent[id] = this.driver.event;
    this.requestedBytes -= this.recording.requests.requestedBytes[id];
    if (this.pending.size > 0) this.pending.delete(id);
    this.cache.recycle(block);
  }

  private discard(id: number): void {
    this.free(id);
    this.complete(id);
  }

  private mismatch(): void {
    if (this.firstMismatchEvent < 0) this.firstMismatchEvent = this.driver.event;
    this.driver.onTrack = false;
  }

  /**
   * Repeats a release that the program caused: `empty_cache()`, or deleting a `MemPool`, which releases only that pool.
   */
  private emptyCache({ event, pools, complete }: Release): void {
    this.driver.event = event;
    if (complete || pools.includes(DEFAULT_POOL)) this.allocator.emptyCache();
    else this.allocator.releasePools((owner) => pools.includes(owner));
  }
}

export function runModel(scenario: Scenario, options: RunOptions = {}): Outcome {
  return new Run(scenario, options).run();
}
