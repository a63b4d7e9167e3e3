// Re-exports every file here but hex.ts, which loads a library that most commands do not need.
export * from "./arguments.js";
export * from "./environment.js";
// Named exports: the command's bundles keep errors.js external, and `export *` would look up each name at every use.
export { GpuUnavailableError, InputError, LimitError, messageOf, onLine, orElse, UnsupportedError } from "./errors.js";
export * from "./heap-use.js";
export * from "./json-scan.js";
export * from "./maps.js";
export * from "./options.js";
export * from "./promises.js";
export * from "./sizes.js";
export * from "./suggest.js";
export * from "./text.js";
