import { describeValue } from "../../core/support/arguments.js";
import { InputError } from "../../core/support/errors.js";
import type { Backend } from "../backend.js";
import { Stream } from "../execution/stream.js";
import { Staging } from "../memory/staging.js";
import { UploadCache } from "../memory/upload-cache.js";
import type { Settings } from "../settings.js";
import { Scheduler } from "./scheduler.js";
import { Session } from "./session.js";

/** What all the handles of one Device share. */
export class Runtime {
  readonly session: Session;
  readonly scheduler: Scheduler;
  readonly staging = new Staging(this);
  readonly uploadCache: UploadCache;
  /** The Device's own stream. */
  readonly stream: string;
  /** What a buffer is unless its options say otherwise. */
  readonly defaultKind: "device" | "managed";

  constructor(
    readonly backend: Backend,
    settings: Settings,
  ) {
    this.session = new Session(backend, settings);
    this.scheduler = new Scheduler(this.session);
    this.scheduler.tracksEvents = settings.trackEvents;
    this.uploadCache = new UploadCache(this, settings.uploadCacheEntries);
    this.stream = settings.sharesStream ? this.scheduler.sharedStream() : "main";
    this.defaultKind = settings.managed ? "managed" : "device";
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

  /** The name behind a `stream` option. */
  streamOf(stream: Stream | undefined): string {
    return stream === undefined ? this.stream : this.own("a stream", stream, Stream).liveName();
  }
}
