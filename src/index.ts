/// <reference lib="esnext.disposable" preserve="true" />
export { GpuUnavailableError, InputError, LimitError } from "./core/support/errors.js";
export { formatSize, parseSize } from "./core/support/sizes.js";
export type { ByteSource } from "./core/io/byte-source.js";
export type { MemoryKind, Op, OpName, PlanHeader } from "./core/plan/op-table.js";
export type {
  Finding,
  FindingKind,
  OpResult,
  Place,
  Report,
  RunStatistics,
  Warning,
  WarningKind,
} from "./core/simulator/report.js";
export { Extents } from "./core/extents/extents.js";
export type { ExtentHandle, ExtentsOptions, ExtentsStatistics, FreeExtent } from "./core/extents/extents.js";
export { bestFitAllocator } from "./core/allocators/best-fit.js";
export { firstFitAllocator } from "./core/allocators/first-fit.js";
export { Registry } from "./core/registry/registry.js";
export type { FoundEntry, PointerRange, RegistryEntry, Stamp } from "./core/registry/registry.js";
export { decode, encode } from "./core/dtypes/convert.js";
export type { HostValues } from "./core/dtypes/convert.js";
export type { Dtype, HostArray } from "./core/dtypes/dtypes.js";
export { layoutTensors } from "./core/layout/layout.js";
export type {
  Layout,
  LayoutOptions,
  LayoutWarning,
  PlacedTensor,
  StorageType,
  TensorSpec,
} from "./core/layout/layout.js";
export { layoutMamba, mambaTensors } from "./core/layout/mamba.js";
export type { MambaConfig } from "./core/layout/mamba.js";
export type { Lifetime } from "./core/lifetimes/lifetime.js";
export { pack, type Packing, type PackOptions } from "./core/packing/pack.js";
export { formatPlan } from "./core/plan/format.js";
export { parsePlan, type Plan, type PlanStep } from "./core/plan/reader.js";
export { groupFindings } from "./core/reports/groups.js";
export { type CheckedOp, Checker, type CheckerOptions } from "./core/simulator/checker.js";
export { formatFinding } from "./core/simulator/findings.js";
export { runPlan, runPlanStream, type RunOptions } from "./core/simulator/run.js";
export { arenasAt } from "./core/timeline/arenas-at.js";
export { readPlanText } from "./core/timeline/plan-text.js";
export { planTimeline, type TimelineOptions } from "./core/timeline/plan-timeline.js";
export type * from "./core/timeline/timeline.js";
export * from "./device/index.js";
export {
  type Advice,
  type AdviceOption,
  type AdviceVerdict,
  type AdviseOptions,
  adviseSnapshot,
} from "./pytorch/advise/advise.js";
export { type AdviceWords, describeAdvice } from "./pytorch/advise/describe-advice.js";
export { callSite } from "./pytorch/call-sites.js";
export { type ComparedRun, compareSnapshots, type Comparison } from "./pytorch/compare/compare.js";
export type { CompareOptions } from "./pytorch/compare/options.js";
export { describeOom } from "./pytorch/explain/describe-oom.js";
export { type FinalState, NoHistoryError } from "./pytorch/explain/final-state.js";
export type { ReservedBreakdown } from "./pytorch/explain/losses.js";
export type { OomReport, PinnedSegment } from "./pytorch/explain/out-of-memory.js";
export type { SiteTotal } from "./pytorch/explain/sites.js";
export type { ReplayWarning } from "./pytorch/explain/warnings.js";
export { type MemoryHistory, type MemoryOverTime, memoryOverTime } from "./pytorch/history.js";
export { pytorchAllocator } from "./pytorch/model/as-allocator.js";
export { type AllocatorSettings, parseAllocatorSettings } from "./pytorch/model/settings.js";
export type { ReplayAlternative, RunFigures } from "./pytorch/replay/answer.js";
export type { DeviceSummary } from "./pytorch/replay/every-device.js";
export type { Moments } from "./pytorch/replay/moments.js";
export { replayMoments, replaySnapshot, snapshotHistory } from "./pytorch/replay/replay.js";
export type { Replay, ReplayOptions, ReplayReport } from "./pytorch/replay/replay.js";
export { type Snapshot, type StackFrame, stackFrames } from "./pytorch/snapshot.js";
export type { Span } from "./pytorch/spans.js";
export type { Categories } from "./pytorch/training/categories.js";
export type { Growth } from "./pytorch/training/growth.js";
