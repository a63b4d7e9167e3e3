/**
 * A promise whose last step runs only once something awaits it. A wait that the program never looks at must order
 * nothing: otherwise the findings would depend on how soon the GPU happened to finish.
 */
export class LazyPromise<Value> extends Promise<Value> {
  private outcome: Promise<Value> | undefined;

  static override get [Symbol.species](): PromiseConstructor {
    return Promise;
  }

  constructor(
    /** Rejects if the work fails, whether or not anything awaits this promise. */
    protected readonly ready: Promise<unknown>,
    private readonly start: () => Promise<Value>,
  ) {
    super(() => undefined);
    // No failure is lost: whoever awaits gets it, and the driver reports it again at the next call.
    ready.catch(() => undefined);
  }

  override then<Result = Value, Recovery = never>(
    onFulfilled?: ((value: Value) => Result | PromiseLike<Result>) | null,
    onRejected?: ((reason: unknown) => Recovery | PromiseLike<Recovery>) | null,
  ): Promise<Result | Recovery> {
    return (this.outcome ??= this.start()).then(onFulfilled, onRejected);
  }
}

/** A lazy promise for a wait with no value. An error handler alone, as in `.catch(log)`, does not await it. */
export class LazyWait<Value> extends LazyPromise<Value> {
  override then<Result = Value, Recovery = never>(
    onFulfilled?: ((value: Value) => Result | PromiseLike<Result>) | null,
    onRejected?: ((reason: unknown) => Recovery | PromiseLike<Recovery>) | null,
  ): Promise<Result | Recovery> {
    if (typeof onFulfilled === "function" || typeof onRejected !== "function")
      return super.then(onFulfilled, onRejected);
    const handled = this.ready.then(
      () => undefined,
      (reason: unknown) => ({ recovery: onRejected(reason) }),
    );
    const recover = (reason: unknown): Promise<Recovery> =>
      handled.then((early) => (early ? early.recovery : onRejected(reason)));
    return new LazyWait(handled, () => super.then<Result, Recovery>(undefined, recover));
  }
}
