// An input within every limit can still need more than a small JavaScript heap has, and V8 then aborts the process.
// The readers cannot see the heap, so they say what they are about to build, and a host that can see it may refuse.

let watcher: ((bytes: number) => void) | undefined;

/** Sets the one watcher, which refuses an allocation by throwing. */
export function watchHeapUse(watch: (bytes: number) => void): void {
  watcher = watch;
}

/** `bytes` is an estimate. */
export function aboutToUseHeap(bytes: number): void {
  watcher?.(bytes);
}
