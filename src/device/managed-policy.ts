import { checkOptions, environmentVariable, requireFlag, requireWhole } from "../core/support/index.js";
import type { Capabilities } from "./backend.js";

const DEFAULT_THRESHOLD_BYTES = 8 * 2 ** 30;

export interface ManagedPolicyOptions {
  /** Also recommends managed memory on a discrete card with pageable access, where it is usually slower. */
  allowDiscrete?: boolean;
}

function thresholdBytes(): number {
  const text = environmentVariable("ML_CUDA_UMA_THRESHOLD")?.trim() ?? "";
  return (/^\d+$/.test(text) && Number(text)) || DEFAULT_THRESHOLD_BYTES;
}

export function shouldUseManaged(capabilities: Capabilities, bytes: number, options: ManagedPolicyOptions): boolean {
  checkOptions("shouldUseManaged", options, ["allowDiscrete"]);
  const { allowDiscrete = false } = options;
  requireWhole("A size", bytes);
  requireFlag("allowDiscrete", allowDiscrete);
  const { integrated, managed, pageableAccess } = capabilities;
  return pageableAccess && managed && (integrated || allowDiscrete) && bytes >= thresholdBytes();
}
