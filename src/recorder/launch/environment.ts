import { openSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { DEVICE_PARTS, deviceCodeVariables } from "./device-code.js";
import { requireRecorder, requireStandIns } from "./needs.js";
import { PRELOAD_LIBRARY, RECORDER_LIBRARY } from "./prebuilt.js";
import { linkStandIns, type Machine } from "./without-gpu.js";

/** The loader splits LD_PRELOAD at spaces and colons, and expands words such as $LIB. It has no way to escape them. */
const UNFIT_FOR_PRELOAD = /[\s:$]/;

/** A name for `library` that can stand in LD_PRELOAD. It lasts as long as `folder` and this process do. */
export function preloadNameOf(library: string, folder: string): string {
  if (!UNFIT_FOR_PRELOAD.test(library)) return library;
  const link = join(folder, basename(library));
  if (UNFIT_FOR_PRELOAD.test(link)) return `/proc/${process.pid}/fd/${openSync(library, "r")}`;
  symlinkSync(library, link);
  return link;
}

const joined = (...items: (string | undefined)[]): string => items.filter(Boolean).join(":");

/** If left set, each of these could lead the program to a real driver, hide a GPU, or mislead the recorder. */
const UNFIT_WITHOUT_GPU = [
  "CUDA_VISIBLE_DEVICES",
  "CUDA_INJECTION64_PATH",
  "MEMTWIN_CUDA_LIBRARY",
  "MEMTWIN_SANITIZER_LIBRARY",
  "MEMTWIN_MEASURE_ALL",
];

const unset = (names: readonly string[]): NodeJS.ProcessEnv =>
  Object.fromEntries(names.map((name) => [name, undefined]));

function commonEnvironment(folder: string, preloads: readonly string[] = []): NodeJS.ProcessEnv {
  const { env } = process;
  return {
    ...env,
    ...unset(DEVICE_PARTS.map(({ variable }) => variable)),
    MEMTWIN_LOG_FOLDER: folder,
    // The user's libraries stay first, so that they still see each call as the program made it.
    LD_PRELOAD: joined(env.LD_PRELOAD, preloadNameOf(PRELOAD_LIBRARY, folder), ...preloads),
    // A program built with AddressSanitizer refuses to start if any library is loaded before that one's runtime.
    ASAN_OPTIONS: joined(env.ASAN_OPTIONS, "verify_asan_link_order=0"),
  };
}

/** This process's environment, with what makes a program and its children write logs into the absolute `folder`. */
export function recordingEnvironment(folder: string, notify: (text: string) => void): NodeJS.ProcessEnv {
  const sanitizerLibrary = requireRecorder();
  return {
    ...commonEnvironment(folder),
    MEMTWIN_SANITIZER_LIBRARY: sanitizerLibrary,
    CUDA_INJECTION64_PATH: RECORDER_LIBRARY,
    ...deviceCodeVariables(folder, notify),
  };
}

/** The same, for a program that is to run on the stand-ins. */
export function environmentWithoutGpu(folder: string, machine: Machine): NodeJS.ProcessEnv {
  requireStandIns();
  const links = linkStandIns(folder);
  return {
    ...commonEnvironment(folder, links.preloads),
    ...unset(UNFIT_WITHOUT_GPU),
    LD_LIBRARY_PATH: joined(links.folder, process.env.LD_LIBRARY_PATH),
    MEMTWIN_RECORDER: RECORDER_LIBRARY,
    MEMTWIN_DEVICES: machine.devices?.toString(),
    MEMTWIN_CAPACITY: machine.capacity?.toString(),
    MEMTWIN_FAIL_ALLOCATION: machine.failAllocation?.toString(),
  };
}
