import { bytesOfBase64 } from "../shell/base64.js";
import type { Opening } from "../shell/opening.js";
import BATCH_2_URL from "./example.batch2.pickle.gz?inline";
import BATCH_4_URL from "./example.batch4.pickle.gz?inline";

const fileOf = (url: string, name: string): File => new File([bytesOfBase64(url.split(",")[1])], name);

/** Four steps of training an LSTM at each of two batches, as scripts/record-pytorch-training.py records them. */
export function example(): Opening {
  const files = [fileOf(BATCH_2_URL, "lstm.batch2.pickle"), fileOf(BATCH_4_URL, "lstm.batch4.pickle")];
  const name = files.map((file) => file.name).join(" and ");
  const settings = { batches: "2,4", capacity: "8GiB" };
  return { kind: "comparison", name, files, settings };
}
