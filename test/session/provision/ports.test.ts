import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { allocatePorts } from "../../../src/session/provision/ports.ts";

const ALL_BLOCKS = Array.from({ length: 1200 }, (_, block) => 20_000 + block * 10);

test("a block is given out only if no session holds it and nothing listens in it", async () => {
  const first = await allocatePorts([]);
  const others = ALL_BLOCKS.filter((port) => port !== first);
  expect(await allocatePorts(others)).toBe(first);

  const server = createServer().listen(first + 7, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  await expect(allocatePorts(others)).rejects.toThrow(/No ten ports/);
});
