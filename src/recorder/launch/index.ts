// Starts a program under the recorder, and finds the logs that it leaves.
export { inheritedDescriptors } from "./descriptors.js";
export { logStems, processIdOf, type StartFailure, startFailures, waitForWriters } from "./log-folder.js";
export { type Need, needsOfRecording, refuseOtherTool, requireRecorder, standInsNeed } from "./needs.js";
export { requireProgram } from "./programs.js";
export { type ProgramEnd, record, type RecordOptions } from "./record.js";
export type { Machine } from "./without-gpu.js";
