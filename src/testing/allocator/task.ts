import { InputError, isPromise } from "../../core/support/index.js";

/**
 * Work that calls the user's code, written once for both synchronous and asynchronous allocators. It yields each
 * promise that a call returns, and is resumed with the promise's value.
 */
export type Task<Result> = Generator<unknown, Result, unknown>;

export function runNow<Result>(task: Task<Result>, nameOfAsyncForm: string): Result {
  let step = task.next();
  while (!step.done) {
    if (isPromise(step.value)) {
      // Nobody will await this promise, and an unhandled rejection would hide the error below.
      step.value.then(undefined, () => {});
      throw new InputError(`The allocator returned a promise. Use \`await ${nameOfAsyncForm}(…)\`.`);
    }
    step = task.next(step.value);
  }
  return step.value;
}

export async function runAwaiting<Result>(task: Task<Result>): Promise<Result> {
  let step = task.next();
  while (!step.done) {
    step = await Promise.resolve(step.value).then(
      (value) => task.next(value),
      (error: unknown) => task.throw(error),
    );
  }
  return step.value;
}
