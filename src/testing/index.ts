/// <reference lib="esnext.disposable" preserve="true" />
export { checkAllocator, checkAllocatorAsync } from "./allocator/check.js";
export { AllocatorError, describeAllocatorOp } from "./allocator/failure.js";
export { replayAllocator, replayAllocatorAsync } from "./allocator/replay.js";
export type {
  Allocator,
  AllocatorBlock,
  AllocatorCase,
  AllocatorCheck,
  AllocatorContract,
  AllocatorFailure,
  AllocatorOp,
  AllocatorOptions,
  AllocatorPolicy,
  AllocatorStatistics,
  AllocatorSummary,
  AllocatorWorkload,
  AsyncAllocator,
  Lifetime,
} from "./allocator/types.js";
export { type FindingDetails, matchers, type MemtwinMatchers, type PeakOptions } from "./matchers/matchers.js";
export { arbitraryFaultyPlan, arbitraryLayout, arbitraryPlan, type ArbitraryPlanOptions } from "./plans/arbitraries.js";
export type { FaultyPlan } from "./plans/recipe.js";
export { injectAllocationFailures, type InjectionOptions } from "./injection/inject.js";
export type { InjectionReport, InjectionRun } from "./injection/inject.js";
