import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readdirSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { serveModules } from "../../dist/recorder/modules/index.js";
import { temporaryFolder } from "../support/cli.js";

const FATBIN = readFileSync(new URL("../fixtures/modules/zstd.fatbin", import.meta.url));

const number = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const text = (...parts) => Buffer.concat([number(Buffer.concat(parts).length), ...parts]);
const requestFor = (image) => text(number(1), text(image));
const statusOf = (reply) => reply.readUInt32LE(8);

/** Its folder's path is too long for a socket's. */
async function start() {
  const folder = join(temporaryFolder(), "long".repeat(50));
  mkdirSync(folder);
  const server = await serveModules(folder);
  const descriptor = openSync(folder, "r");
  onTestFinished(async () => (await server.close(), closeSync(descriptor)));
  const send = (bytes) => {
    const socket = connect(`/proc/self/fd/${descriptor}/modules.socket`);
    socket.write(bytes);
    return socket;
  };
  return { folder, server, send, ask: (bytes) => buffer(send(bytes)) };
}

test("answers many clients at once, each about its own image", async () => {
  const { ask } = await start();
  const names = Array.from({ length: 40 }, (_, index) => `kernel_${index % 10}`);
  const ptxOf = (name) => Buffer.from(`.version 8.0\n.target sm_90\n${" ".repeat(200_000)}.entry ${name}() { ret; }`);
  const replies = await Promise.all(names.map((name) => ask(requestFor(ptxOf(name)))));
  expect(replies.map((reply) => /kernel_\d/.exec(reply.toString())[0])).toEqual(names);
  for (const reply of replies) expect([reply.readUInt32LE(0), statusOf(reply)]).toEqual([reply.length - 8, 0]);
});

test("goes on after clients that die before and after their requests", async () => {
  const { send, ask } = await start();
  const request = requestFor(FATBIN);
  for (const bytes of [3, 100, request.length]) {
    const socket = send(request.subarray(0, bytes));
    await new Promise((resolve) => socket.write("", resolve));
    socket.destroy();
  }
  expect(statusOf(await ask(request))).toBe(0);
});

test.each([
  [number(2n ** 63n), "more than 1073741824 bytes"],
  [text(number(2n ** 60n)), "cut short"],
  [text(number(1), number(99)), "cut short"],
  [text(number(0)), "neither PTX nor machine code"],
  [requestFor(Buffer.from("hello")), "neither PTX, a cubin nor a fatbin"],
])("refuses a bad request with its cause: %#", async (request, cause) => {
  const reply = await (await start()).ask(request);
  expect(statusOf(reply)).not.toBe(0);
  expect(reply.toString()).toContain(cause);
});

test("closes though a client is silent, and leaves nothing behind", async () => {
  const { folder, server, send } = await start();
  const socket = send(number(100)).on("error", () => {});
  await once(socket, "connect");
  await server.close();
  expect(readdirSync(folder)).toEqual([]);
});
