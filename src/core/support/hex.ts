export { bytesToHex as toHex, hexToBytes as fromHex } from "@noble/hashes/utils";

export function formatAddress(address: number | bigint): string {
  return `0x${address.toString(16)}`;
}
