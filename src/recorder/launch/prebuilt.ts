import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PACKAGE_ROOT = fileURLToPath(new URL("../../../", import.meta.url));
export const PREBUILT_FOLDER = join(PACKAGE_ROOT, "prebuilds", `${process.platform}-${process.arch}`);
export const RECORDER_LIBRARY = join(PREBUILT_FOLDER, "libmemtwin-recorder.so");
export const PRELOAD_LIBRARY = join(PREBUILT_FOLDER, "libmemtwin-preload.so");
export const DRIVER_STAND_IN = join(PREBUILT_FOLDER, "libmemtwin-cuda.so");
export const RUNTIME_12_STAND_IN = join(PREBUILT_FOLDER, "libmemtwin-cudart-12.so");
export const RUNTIME_13_STAND_IN = join(PREBUILT_FOLDER, "libmemtwin-cudart-13.so");
