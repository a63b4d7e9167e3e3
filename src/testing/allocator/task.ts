import { InputError, isPromise } from "../../core/support/index.js";

/**
 * Work that calls the user's code, written once for plain and for promising allocators: it yields what each call
 * returned, and is given the value back when there is one.
 */
export type Task<Result> = Generator<unknown, Result, unknown>;

export function runNow<Result>(task: Task<Result>, nameOfAsyncForm: string): Result {
  let step = task.next();
  while (!step.done) {
    if (isPromise(step.value)) {
      // Nobody will wait for it, and its rejection would hide the advice.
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
