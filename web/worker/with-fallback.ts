export interface Problem {
  /** Why the typed settings were not used. */
  readonly problem?: string;
}

/** A wrong setting must not keep a good file from opening, since its field shows only once the file is open. */
export async function withFallback<Result extends object>(
  asTyped: () => Promise<Result>,
  withDefaults: () => Promise<Result>,
): Promise<Result & Problem> {
  try {
    return await asTyped();
  } catch (error) {
    return { ...(await withDefaults()), problem: error instanceof Error ? error.message : String(error) };
  }
}
