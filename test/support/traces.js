import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { readSnapshot } from "../../src/formats/index.js";

const FOLDER = fileURLToPath(new URL("../fixtures/pytorch/", import.meta.url));

export const TRACE_NAMES = readdirSync(FOLDER).flatMap((file) => /^(.*)\.json$/.exec(file)?.[1] ?? []);

export const tracePath = (name) => `${FOLDER}${name}.pickle.gz`;
export const readTrace = (name) => readSnapshot(readFileSync(tracePath(name)));

/** The run's settings and limit, and PyTorch's own counters. */
export const truthOf = (name) => JSON.parse(readFileSync(`${FOLDER}${name}.json`, "utf8"));

/** Small snapshots that each show one thing. Those in JSON are from PyTorch 2.14's allocator, over a stand-in runtime. */
export const edgePath = (file) => `${FOLDER}../pytorch-edges/${file}`;
export const readEdge = (file) => readSnapshot(readFileSync(edgePath(file)));
