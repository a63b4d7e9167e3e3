// The driver's functions that the recorder only names, the first time that each is called.
import { plainName, type Verdict } from "../plan.js";

/** They neither touch nor order memory, or what they do shows in calls that are logged. Any other is a warning. */
const HARMLESS = [
  /^cu(Init|Driver|Get|Device|Func|Kernel|Library|Module|Link|Occupancy|Pointer|Profiler|Coredump|Logs|UserObject)/,
  /^cu(TensorMap|DevSm|DevResource|ThreadExchangeStreamCaptureMode|EventCreate$|FlushGPUDirect)/,
  /^cuCtx(Get|Set|Pop|Destroy|Detach|Attach|Enable|Disable|Reset)/,
  /^cuStream(Get|Set|Is|Copy|UpdateCapture|AttachMem)/,
  /^cuGraph(?!ics|LaunchWith)/,
  /^cuMem(Get(?!Handle)|Range|Set(Access|MemPool)|HostGetFlags|PrefetchBatch|Pool(?!Export|Import))/,
  // Each destroys or describes an object whose creation has already given a warning.
  /^cu(Array(3D)?|MipmappedArray|TexObject|SurfObject|GreenCtx)(Get|Destroy)/,
  /^cu(DestroyExternal|MulticastGetGranularity)/,
];
const SHARING =
  /^cu(Ipc|MemExport|MemImport|MemPool(Export|Import)|MemGetHandle|ImportExternal|SignalExternal|Multicast)/;

export function sharingVerdict(call: string): Verdict {
  const name = plainName(call);
  return {
    kind: "shared-between-processes",
    name,
    message: `${name} shares memory or order with another process or library, whose side is not seen`,
    fix: "Each process is checked alone. Check by hand how they take turns.",
  };
}

export function verdictOnOtherCall(call: string): Verdict | undefined {
  if (SHARING.test(call)) return sharingVerdict(call);
  if (HARMLESS.some((pattern) => pattern.test(call))) return undefined;
  const name = plainName(call);
  return {
    kind: "unmodelled-call",
    name,
    message: `${name} may touch or order memory, and memtwin does not model it`,
    fix: "Races that involve it may be missed, and order that it gives is not seen.",
  };
}
