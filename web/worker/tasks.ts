// The worker's entry: all the work that could stall the page.
import { expose } from "comlink";
import { layOut } from "../layouts/lay-out.js";
import { planTasks } from "../plans/worker/plan-tasks.js";
import { runProperties } from "../properties/run-properties.js";
import { sortFiles } from "../shell/sort-files.js";
import { traceTasks } from "../traces/worker/trace-tasks.js";

const tasks = { sortFiles, ...planTasks, layOut, runProperties, ...traceTasks };

export type Tasks = typeof tasks;

expose(tasks);
