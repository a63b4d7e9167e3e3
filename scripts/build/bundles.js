// Replaces three files of dist/cli by bundles that hold what they import.
import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, relative, resolve } from "node:path";
import { build } from "vite";

/**
 * These stay out of the bundles. Errors must have one copy, since they are told apart by class. The rest is loaded
 * late, or shared with main.js.
 */
const SHARED =
  /dist\/(core\/support\/errors\.js|cli\/(exit|terminal)\.js|cli\/reports\/(sarif|junit|suppression-files)|native-executor\/)/;

function licenceOf(name) {
  const file = readdirSync(`node_modules/${name}`).find((each) => each.startsWith("LICENSE"));
  return `/*! This file includes ${name}.\n\n${readFileSync(`node_modules/${name}/${file}`, "utf8")}*/`;
}

function keepShared(entry) {
  return {
    name: "keep-shared",
    enforce: "pre",
    resolveId(id, importer) {
      if (id.startsWith("node:")) return { id, external: true };
      if (!importer || !id.startsWith(".")) return null;
      const path = resolve(dirname(importer), id);
      const from = (folder) => relative(folder, path).replaceAll("\\", "/");
      return SHARED.test(from(".")) ? { id: from(dirname(entry)), external: true } : null;
    },
  };
}

function bundle(entry, inlinedPackages) {
  return build({
    configFile: false,
    logLevel: "warn",
    plugins: [keepShared(entry)],
    build: {
      lib: { entry, formats: ["es"], fileName: () => basename(entry) },
      outDir: dirname(entry),
      emptyOutDir: false,
      copyPublicDir: false,
      minify: false,
      target: "node20",
      rolldownOptions: {
        makeAbsoluteExternalsRelative: false,
        output: { postBanner: inlinedPackages.map(licenceOf).join("\n"), comments: { jsdoc: false } },
      },
    },
  });
}

// Loading the simulator's fifty modules one by one takes Node longer than checking a short plan does.
await bundle("dist/cli/commands/run.js", ["@noble/hashes", "fastest-levenshtein"]);
await bundle("dist/cli/commands/replay.js", ["fastest-levenshtein"]);
// fast-check is an optional peer, and whoever checks a C++ or Python allocator has no reason to have installed it.
await bundle("dist/cli/allocator-process/check-program.js", ["fast-check", "pure-rand", "fastest-levenshtein"]);
