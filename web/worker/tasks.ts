// The worker's entry: all the work that could stall the page.
import { expose } from "comlink";
import { compareRuns } from "../compare/compare-runs.js";
import { layOut } from "../layouts/lay-out.js";
import { packingTasks } from "../packing/pack-workload.js";
import { planTasks } from "../plans/worker/plan-tasks.js";
import { runProperties } from "../properties/run-properties.js";
import { sortFiles } from "../shell/sort-files.js";
import { traceTasks } from "../traces/worker/trace-tasks.js";

const tasks = { sortFiles, ...planTasks, layOut, runProperties, compareRuns, ...packingTasks, ...traceTasks };

export type Tasks = typeof tasks;

expose(tasks);
