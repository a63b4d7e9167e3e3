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
    private readonly ready: Promise<unknown>,
    private readonly finish: () => Value,
  ) {
    super(() => undefined);
    // Whoever awaits gets the failure, and the driver repeats it to the next call anyway.
    ready.catch(() => undefined);
  }

  override then<Result = Value, Recovery = never>(
    onFulfilled?: ((value: Value) => Result | PromiseLike<Result>) | null,
    onRejected?: ((reason: unknown) => Recovery | PromiseLike<Recovery>) | null,
  ): Promise<Result | Recovery> {
    return (this.outcome ??= this.ready.then(this.finish)).then(onFulfilled, onRejected);
  }
}
