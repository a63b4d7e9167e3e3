// Reads modules for the stand-in driver, in each process of a program that is running.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { open } from "node:fs/promises";
import { createServer, type Socket } from "node:net";
import { messageOf } from "../../core/support/index.js";
import { MOST_IMAGE_BYTES, sizeAt } from "./bytes.js";
import { ImageError, LOAD_STATUS } from "./errors.js";
import { readImages } from "./images.js";
import { failureReply, imagesIn, moduleReply, NUMBER_BYTES } from "./messages.js";

const SOCKET_NAME = "modules.socket";
const MOST_CACHED_BYTES = 2 ** 28;

async function replyTo(request: Buffer): Promise<Buffer> {
  try {
    return moduleReply(await readImages(imagesIn(request)));
  } catch (error) {
    return failureReply(error instanceof ImageError ? error.status : LOAD_STATUS.invalidImage, messageOf(error));
  }
}

/** Remembers replies, since each test of a suite may load the same module in a process of its own. */
function cached(answer: typeof replyTo): typeof replyTo {
  const replies = new Map<string, Promise<Buffer>>();
  let heldBytes = 0;
  return async (request) => {
    const key = createHash("sha256").update(request).digest("base64");
    const known = replies.get(key);
    if (known) return known;
    if (heldBytes > MOST_CACHED_BYTES) {
      replies.clear();
      heldBytes = 0;
    }
    const coming = answer(request);
    replies.set(key, coming);
    const reply = await coming;
    heldBytes += reply.length;
    return reply;
  };
}

/** A connection carries one request and its reply. Memory is allocated as bytes arrive, not for the declared length. */
function serve(socket: Socket, answer: typeof replyTo): void {
  const chunks: Buffer[] = [];
  let received = 0;
  let promised: number | undefined;
  socket.on("data", function take(chunk: Buffer) {
    chunks.push(chunk);
    received += chunk.length;
    if (received < NUMBER_BYTES) return;
    promised ??= sizeAt(Buffer.concat(chunks, NUMBER_BYTES), 0);
    const isTooLarge = promised > MOST_IMAGE_BYTES;
    if (!isTooLarge && received < NUMBER_BYTES + promised) return;
    socket.off("data", take).pause();
    const reply = isTooLarge
      ? Promise.resolve(failureReply(LOAD_STATUS.invalidImage, `it has more than ${MOST_IMAGE_BYTES} bytes`))
      : answer(Buffer.concat(chunks.splice(0), NUMBER_BYTES + promised).subarray(NUMBER_BYTES));
    void reply.then((bytes) => socket.end(bytes, () => socket.destroy()));
  });
  // The process has died, and needs no reply.
  socket.on("error", () => socket.destroy());
}

export async function serveModules(folder: string): Promise<{ close(): Promise<void> }> {
  const answer = cached(replyTo);
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)));
    serve(socket, answer);
  });
  // A socket's path may have only 107 bytes, and this one is short wherever the folder is.
  const opened = await open(folder, "r");
  try {
    await once(server.listen(`/proc/self/fd/${opened.fd}/${SOCKET_NAME}`), "listening");
  } catch (error) {
    await opened.close();
    throw error;
  }
  // A connection could not be accepted. Its load fails, and the stand-in reports that.
  server.on("error", () => {});
  return {
    async close() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
      await opened.close();
    },
  };
}
