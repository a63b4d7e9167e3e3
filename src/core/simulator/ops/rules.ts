import type { OpName } from "../../plan/op-table.js";
import { alloc, free, view } from "./allocations.js";
import { arena, reserve } from "./arenas.js";
import { destroy } from "./destroy.js";
import { call, copy, fill, kernel } from "./device-work.js";
import { capture, endCapture, launch } from "./graphs.js";
import { read, write } from "./host-access.js";
import { advise, prefetch } from "./managed-hints.js";
import type { Rule } from "./rule.js";
import { check, stamp } from "./stamps.js";
import { context, record, stream, sync, wait } from "./streams.js";

export const RULES: { readonly [Name in OpName]: Rule<Name> } = {
  ...{ alloc, arena, reserve, view, free, stamp, check, destroy },
  ...{ write, read, fill, copy, kernel, call, advise, prefetch },
  ...{ stream, context, record, wait, sync, capture, "end-capture": endCapture, launch },
};
