// Has NVIDIA's own tool take apart a fatbin that fatbin.ts does not understand.
import { execFile } from "node:child_process";
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { messageOf } from "../../core/support/index.js";
import { findInToolkit } from "../launch/toolkit.js";
import { textAt } from "./bytes.js";
import { bestOf, type Code } from "./fatbin.js";

const TIME_LIMIT_MS = 60_000;
const INPUT = "image.fatbin";
const EXTRACTED = /\.(?:sm|compute)_(\d+)([a-z]?)\.(ptx|cubin)$/;

async function extractAll(tool: string, folder: string): Promise<void> {
  try {
    for (const flag of ["-xptx", "-xelf"])
      await promisify(execFile)(tool, [flag, "all", INPUT], {
        cwd: folder,
        timeout: TIME_LIMIT_MS,
        killSignal: "SIGKILL",
      });
  } catch (error) {
    const { killed, stderr } = error as { killed?: boolean; stderr?: string };
    const cause = killed ? `it took over ${TIME_LIMIT_MS / 1000} s` : stderr?.trim() || messageOf(error);
    throw new Error(`cuobjdump failed: ${cause.split("\n")[0]}`, { cause: error });
  }
}

export async function readWithCuobjdump(fatbin: Buffer): Promise<Code> {
  const tool = findInToolkit("cuobjdump");
  if (!tool) throw new Error("cuobjdump, which might read it, is not installed");
  const folder = await mkdtemp(join(tmpdir(), "memtwin-fatbin-"));
  try {
    await writeFile(join(folder, INPUT), fatbin);
    await extractAll(tool, folder);
    const files = (await readdir(folder)).flatMap((name) => {
      const [, digits, letter, kind] = EXTRACTED.exec(name) ?? [];
      return kind ? { path: join(folder, name), kind, architecture: Number(digits), isForOneCard: letter === "a" } : [];
    });
    const [ptx, cubin] = ["ptx", "cubin"].map((wanted) => bestOf(files.filter(({ kind }) => kind === wanted)));
    if (!ptx && !cubin) throw new Error("cuobjdump found no code in it");
    return {
      ptx: ptx && textAt(await readFile(ptx.path)),
      cubin: cubin && (await readFile(cubin.path)),
      isPtxOlder: ptx && cubin && ptx.architecture < cubin.architecture,
    };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
