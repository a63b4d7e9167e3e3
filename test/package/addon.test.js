import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { NATIVE_FILES } from "../../scripts/build/compile-addon.js";

// What Node 20's own Linux build needs: glibc 2.28, and the libraries of GCC 8.
const NEWEST = { GLIBC: "2.28", GLIBCXX: "3.4.25", CXXABI: "1.3.11", GCC: "7.0.0" };
const C_LIBRARIES = /^(libc|libdl|libpthread|ld-linux-x86-64)\.so\.\d$/;
const OTHER_LIBRARIES = /^(libstdc\+\+|libgcc_s|libm)\.so\.\d$/;
/** Since glibc 2.34 libc has these too, so a link on a new system does not show that an old one would lack them. */
const OLD_HOMES = [
  [/^dl(open|close|sym|vsym|error|addr|info)/, "libdl.so.2"],
  [/^(pthread_|sem_)/, "libpthread.so.0"],
  [/^(shm_|timer_|aio_|mq_)/, "librt.so.1"],
];

const inspect = (file, flag) =>
  execFileSync("readelf", [flag, "--wide", `prebuilds/linux-x64/${file}`], { encoding: "utf8" });
const importsOf = (file) => [...inspect(file, "--dyn-syms").matchAll(/UND (\S+)@([A-Z]+)_([\d.]+)/g)];
const librariesOf = (file) =>
  Array.from(inspect(file, "--dynamic").matchAll(/\(NEEDED\).*\[(.*)\]/g), ([, name]) => name);

describe.each(NATIVE_FILES)("the prebuilt %s", (file) => {
  test("needs no newer system than Node does", () => {
    const needed = importsOf(file);
    const tooNew = needed.filter(
      ([, , family, version]) => version.localeCompare(NEWEST[family], "en", { numeric: true }) > 0,
    );
    expect(needed.length).toBeGreaterThan(1);
    expect(tooNew.map(([symbol]) => symbol)).toEqual([]);
    // A new linker asks for this in place of a symbol, and only glibc 2.36 and later have it.
    expect(inspect(file, "--version-info")).not.toContain("GLIBC_ABI_");
  });

  test("is linked against nothing of CUDA's", () => {
    const libraries = librariesOf(file);
    expect(libraries).toContain("libc.so.6");
    expect(libraries.filter((name) => !C_LIBRARIES.test(name) && !OTHER_LIBRARIES.test(name))).toEqual([]);
  });
});

test.each(NATIVE_FILES.filter((file) => file.endsWith(".so")))(
  "%s names each library that it needs on an old glibc, since the program may not",
  (file) => {
    const symbols = importsOf(file).map(([, name]) => name);
    const homes = OLD_HOMES.filter(([pattern]) => symbols.some((name) => pattern.test(name)));
    expect(librariesOf(file)).toEqual(expect.arrayContaining(homes.map(([, library]) => library)));
  },
);

test.each(["libmemtwin-preload.so", "libmemtwin-cudart-12.so", "libmemtwin-cudart-13.so"])(
  "%s is preloaded, and brings no C++ runtime into a program, which may have its own",
  (file) => {
    expect(librariesOf(file).filter((name) => !C_LIBRARIES.test(name))).toEqual([]);
  },
);
