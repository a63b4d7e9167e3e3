import { requireFlag, requireWhole } from "../../core/support/index.js";
import { type AllocatorSettings, parseAllocatorSettings } from "../model/settings.js";
import { parseTorchVersion, type TorchVersion } from "../model/versions.js";

export interface ReplayOptions {
  /** By default, a device that runs out of memory, or else the device with the most events. */
  device?: number;
  /** Settings as `PYTORCH_CUDA_ALLOC_CONF` spells them, in place of the snapshot's own. */
  config?: string;
  /** A limit on reserved bytes. By default, the one that the recording ran into, if any. */
  capacity?: number;
  /** The card's whole memory in bytes, of which `per_process_memory_fraction` is a share. By default, the capacity. */
  card?: number;
  /** PyTorch's version, such as `2.11`. By default, what the snapshot shows. */
  torch?: string;
  /**
   * For a trace that starts mid-run: drops the segments that predate it, and allocates their live blocks again in an
   * empty cache. This is always done when `config` differs from the recorded settings.
   */
  fresh?: boolean;
  /** Called now and then with the share done, from 0 to 1. */
  onProgress?: (share: number) => void;
}

/** The conditions that a replay is asked to assume. Each one that is left out is as recorded. */
export interface Question {
  readonly settings?: AllocatorSettings;
  readonly capacity?: number;
  readonly cardBytes?: number;
  readonly version?: TorchVersion;
  readonly fresh?: boolean;
}

export function questionOf({ config, capacity, card, torch, fresh }: ReplayOptions): Question {
  if (capacity !== undefined) requireWhole("The capacity", capacity);
  if (card !== undefined) requireWhole("The card's size", card);
  if (fresh !== undefined) requireFlag("fresh", fresh);
  const version = torch === undefined ? undefined : parseTorchVersion(torch);
  const settings = config === undefined ? undefined : parseAllocatorSettings(config, { torch });
  return { settings, capacity, cardBytes: card, version, fresh };
}
