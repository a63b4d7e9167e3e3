/** What the run is replayed on, as typed. The advice takes these too. */
export interface Machine {
  readonly capacity: string;
  readonly card: string;
  readonly torch: string;
}

/** The fields of the what-if's form. */
export interface WhatIfSettings extends Machine {
  /** Undefined until it is edited, which stands for the recording's own. An empty one is PyTorch's defaults. */
  readonly config?: string;
  readonly fresh: boolean;
}

export const AS_RECORDED: WhatIfSettings = { capacity: "", card: "", torch: "", fresh: false };
