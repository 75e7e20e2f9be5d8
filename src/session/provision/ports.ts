import { createServer } from "node:net";
import { errnoOf, HarnessError, hint } from "../../base/model/error.ts";

const BLOCK = 10;
/** Above the ports that development servers favour, and below those that systems give to outgoing connections. */
const FIRST_PORT = 20_000;
const BLOCKS = 1200;

function isFree(port: number): Promise<boolean> {
  return new Promise((answer) => {
    const server = createServer();
    // Where listening is forbidden altogether, nothing is known against the port.
    server.once("error", (error) => answer(errnoOf(error) !== "EADDRINUSE"));
    server.listen({ port, exclusive: true }, () => server.close(() => answer(true)));
  });
}

/** The first of ten ports that nothing listens on. `taken` holds the first port of every other session. */
export async function allocatePorts(taken: number[]): Promise<number> {
  // A random start makes it unlikely that sessions of different repositories share a block.
  const offset = Math.floor(Math.random() * BLOCKS);
  for (let step = 0; step < BLOCKS; step++) {
    const first = FIRST_PORT + ((offset + step) % BLOCKS) * BLOCK;
    if (taken.some((other) => Math.abs(other - first) < BLOCK)) continue;
    const free = await Promise.all(Array.from({ length: BLOCK }, (_, index) => isFree(first + index)));
    if (free.every(Boolean)) return first;
  }
  throw new HarnessError(
    "failed",
    `No ten ports in a row are free from ${FIRST_PORT} to ${FIRST_PORT + BLOCKS * BLOCK - 1}.`,
    [hint("Remove the sessions that you no longer need", ["gz-ia", "session", "prune"])],
  );
}
