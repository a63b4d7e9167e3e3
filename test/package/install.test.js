// Installs memtwin as its users do. It needs the npm registry, so it is not a part of `npm test`.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { runInNewContext } from "node:vm";
import { gzipSync } from "node:zlib";
import Ajv from "ajv";
import { build } from "vite";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { sitesOf } from "../support/no-gpu.js";
import { standInEnv } from "../support/stand-in/index.js";
import { Folder, gitUrlOfWorkingTree, install, NO_COMPILER, ROOT, WITH_COMPILER } from "./machine.js";

const ADDON = `prebuilds/${process.platform}-${process.arch}/memtwin.node`;
const RECORDER = ["recorder", "preload"].map((name) => join(ADDON, `../libmemtwin-${name}.so`));
const STAND_INS = ["cuda", "cudart-12", "cudart-13"].map((name) => join(ADDON, `../libmemtwin-${name}.so`));
const DEVICE_CODE = ["patches", "sweeper"].map((name) => join(ADDON, `../${name}.fatbin`));
const repository = new Folder(".");
const pinned = (name) => `${name}@${JSON.parse(readFileSync(`node_modules/${name}/package.json`, "utf8")).version}`;
const evaluate = (source) => `node --input-type=module -e '${source}'`;
let tarball, packed, packingNotes;

beforeAll(() => {
  const { status, stdout, stderr } = repository.run(
    `npm pack --json --foreground-scripts --pack-destination "${ROOT}"`,
  );
  expect(status, stderr).toBe(0);
  const [{ filename, files }] = JSON.parse(stdout.slice(stdout.search(/^\[/m)));
  packingNotes = stderr;
  tarball = join(ROOT, filename);
  packed = files.map(({ path }) => path);
});
afterAll(() => rmSync(ROOT, { recursive: true, force: true }));

function expectWorking(project) {
  const clean = JSON.parse(project.output("npx --no memtwin run clean.jsonl --json"));
  expect(clean).toMatchObject({ findings: [], results: [{ line: 4, hex: "07070707" }] });
  expect(project.run("npx --no memtwin run race.jsonl")).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^race: /),
  });
  const imports = 'import { simulate } from "memtwin"; import { openGpu } from "memtwin/native";';
  project.output(evaluate(`${imports} import { layoutCheckpoint } from "memtwin/formats"; simulate().close();`));
}

/** Why there is no GPU. These machines have no driver, so "the CUDA driver" means that the addon did load. */
function gpuProblem(project) {
  const { status, stderr } = project.run("npx --no memtwin run clean.jsonl --gpu");
  expect(status).toBe(3);
  return stderr;
}

describe("the tarball", () => {
  test("has the addon, its source, the schema and the page, and nothing of the tests", () => {
    const needed = [
      ADDON,
      "native/CMakeLists.txt",
      "dist/plan.schema.json",
      "dist/playground.html",
      "LICENSE",
      "CHANGELOG.md",
      "dist/core.wasm",
    ];
    expect(packed).toEqual(expect.arrayContaining(needed));
    expect(packed.filter((path) => /stand-in|libcuda|^(test|build|src)\/|\.(o|tmp|tgz)$/.test(path))).toEqual([]);
  });

  test("has the recorder, its header, the source of its device code and the stand-ins, and no other library", () => {
    expect(packed.filter((path) => path.endsWith(".so")).sort()).toEqual([...RECORDER, ...STAND_INS].sort());
    const sources = ["include/memtwin.h", "native/recorder/gpu/patches.cu", "native/recorder/gpu/sweeper.cu"];
    expect(packed).toEqual(expect.arrayContaining(sources));
  });

  test("has the compiled device code, or packing says that it lacks it", () => {
    for (const path of DEVICE_CODE) expect(packed.includes(path), path).toBe(!packingNotes.includes(path));
  });

  test("passes publint and are-the-types-wrong", () => {
    expect(repository.output(`npx --no publint run "${tarball}" --strict`)).toContain("All good");
    repository.output(`npx --no attw "${tarball}"`);
  });
});

describe("from the tarball, with no compiler and no peers", () => {
  let project;
  beforeAll(() => void (project = install([tarball], NO_COMPILER)));

  test("the command runs a plan, and the entries import", () => {
    expect(project.run("command -v g++ || command -v cmake || command -v nvcc").stdout).toBe("");
    expectWorking(project);
  });

  test("no script runs at install, and the peers stay out", () => {
    expect(readFileSync(join(project.path, "package-lock.json"), "utf8")).not.toContain("hasInstallScript");
    expect(["fast-check", "vitest"].filter((name) => project.has(`node_modules/${name}`))).toEqual([]);
    expect(project.run(evaluate('import "memtwin/testing"')).stderr).toContain("Cannot find package 'fast-check'");
  });

  test("the prebuilt addon loads, and doctor says what is missing", () => {
    expect(gpuProblem(project)).toMatch(/the CUDA driver does not load/);
    expect(project.run("npx --no memtwin doctor")).toMatchObject({
      status: 3,
      stdout: expect.stringMatching(/Install NVIDIA's driver/),
    });
  });

  test("check preloads its library, though the package's path has a space", () => {
    const env = { ...standInEnv(), MEMTWIN_SANITIZER_LIBRARY: tarball };
    expect(project.run("npx --no memtwin check cat /proc/self/maps", env)).toMatchObject({
      status: 2,
      stdout: expect.stringContaining(`node_modules/memtwin/${RECORDER[1]}`),
      stderr: expect.stringContaining("Nothing was checked"),
    });
  });

  test("check --no-gpu finds the race in the C example, at its lines", () => {
    const source = "node_modules/memtwin/examples/no-gpu/upload.c";
    project.output(`cc -g ${source} -o upload -ldl`, WITH_COMPILER);
    const { status, stdout, stderr } = project.run("npx --no -- memtwin check --no-gpu -- ./upload");
    expect([status, stderr]).toEqual([1, expect.stringMatching(/^race: the host writes/)]);
    expect(stdout).toMatch(/^The batches hold/);
    for (const site of sitesOf(join(project.path, source), /memset\(|cuMemcpyHtoDAsync/))
      expect(stderr).toContain(`${site} `);
    expect(project.output("npx --no -- memtwin check --no-gpu -- ./upload fixed")).toBe("The batches hold a and b.\n");
  });

  test.each([
    ["fuzz --seed 1 --runs 20 --json", /"failures":\[\]/],
    [
      'fuzz --allocator "python3 node_modules/memtwin/examples/allocators/first_fit.py" --runs 5',
      /^No failure in 5 runs/,
    ],
    [`layout "${resolve("test/fixtures/weights/mixed.safetensors")}" --json`, /"totalBytes":\d/],
    ["view race.jsonl --out page.html && head -c 20 page.html", /<!doctype html>/],
  ])("memtwin %s", (args, output) => {
    expect(project.output(`npx --no memtwin ${args}`)).toMatch(output);
  });

  test("core.wasm is exported, and starts with no imports", () => {
    const module = 'new WebAssembly.Module(fs.readFileSync(require.resolve("memtwin/core.wasm")))';
    expect(project.output(`node -p 'new WebAssembly.Instance(${module}).exports.abi_version()'`)).toBe("1n\n");
  });

  test("the schema is exported, and tells a good op from a bad one", () => {
    const schema = JSON.parse(project.output(`node -p 'JSON.stringify(require("memtwin/plan.schema.json"))'`));
    const ops = [4, -4].map((bytes) => ({ op: "alloc", id: "a", bytes }));
    expect(ops.map((op) => new Ajv().validate(schema, op))).toEqual([true, false]);
  });
});

describe("from the tarball, with TypeScript, Vite and the peers", () => {
  let project;
  beforeAll(() => {
    project = install([tarball, ...["typescript", "vite", "vitest", "fast-check"].map(pinned)], NO_COMPILER);
  });

  test.each(["--module nodenext", "--module esnext --moduleResolution bundler"])("the types check with %s", (flags) => {
    project.output(`npx --no -- tsc --noEmit --strict --target es2022 ${flags} types.ts`);
    // vitest's own declarations need more packages than it installs.
    project.output(`npx --no -- tsc --noEmit --strict --skipLibCheck ${flags} matchers.spec.ts`);
  });

  test("the matchers work under vitest", () => {
    expect(project.output("npx --no vitest run")).toMatch(/1 passed/);
  });

  test("Vite builds a page with no configuration, whose script runs with nothing of Node's", () => {
    const { status, stdout, stderr } = project.run("npx --no vite build");
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    const script = readFileSync(join(project.path, stdout.match(/dist\/assets\/index-\S+\.js/)[0]), "utf8");
    const document = { createElement: () => ({ relList: { supports: () => true } }) };
    const page = { document, atob, crypto, TextDecoder, TextEncoder, performance };
    // Only a module may have import.meta and exports. They serve lazy chunks, which this page never loads.
    runInNewContext(script.replaceAll("import.meta", "({})").replace(/export\{[^}]*\};\s*$/, ""), page);
    expect(page.outcome).toEqual({ values: [1.5, -2], runs: 5, formats: true });
  });

  test("a bundle of Extents and Registry is under 100 KB gzipped", async () => {
    const entry = join(project.path, "small.js");
    writeFileSync(entry, 'export { Extents, Registry } from "memtwin";');
    const options = { write: false, lib: { entry, formats: ["es"] } };
    const [{ output }] = await build({ root: project.path, configFile: false, logLevel: "warn", build: options });
    expect(output[0].code).toContain("WebAssembly");
    expect(gzipSync(output[0].code).length).toBeLessThan(100_000);
  });
});

test("the test kit works with the oldest fast-check that it allows, and with Jest's expect", () => {
  const project = install([tarball, "fast-check@3.20.0", "expect@29"], NO_COMPILER);
  expect(project.output("node other-peers.js")).toBe("done\n");
});

describe("from a git URL", () => {
  let url;
  beforeAll(() => void (url = gitUrlOfWorkingTree()));

  test("with a compiler and no CUDA toolkit, the addon is built too", () => {
    const project = install([url], WITH_COMPILER);
    expectWorking(project);
    expect(gpuProblem(project)).toMatch(/the CUDA driver does not load/);
  });

  test("with no compiler it installs, and the command that it then advises builds the addon", () => {
    const project = install([url], NO_COMPILER);
    expectWorking(project);
    const [, advice] = gpuProblem(project).match(/addon is missing[^]*Where memtwin is installed: (.*)/);
    project.output(advice, WITH_COMPILER);
    for (const path of [ADDON, ...RECORDER, ...STAND_INS])
      expect(project.has(`node_modules/memtwin/${path}`), path).toBe(true);
    expect(gpuProblem(project)).toMatch(/the CUDA driver does not load/);
  });
});
