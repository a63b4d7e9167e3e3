import { isPromise } from "../../core/support/index.js";

/** Runs `body`, then `after`: at once, or when the promise that `body` returned has settled. */
export function scoped<Result>(body: () => Result, after: (succeeded: boolean) => void): Result {
  let result: Result;
  try {
    result = body();
  } catch (error) {
    after(false);
    throw error;
  }
  if (!isPromise(result)) {
    after(true);
    return result;
  }
  return Promise.resolve(result).then(
    (value) => (after(true), value),
    (error: unknown) => {
      after(false);
      throw error;
    },
  ) as Result;
}
