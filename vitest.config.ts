import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const SLOW = "test/**/*.slow.test.ts";

// What the tests change is in other processes and scratch folders, so a worker can go on to the next file.
const shared = { isolate: false, testTimeout: 180_000, hookTimeout: 120_000 };

// The built library needs no transform, and runs faster without one.
const server = { deps: { external: [/\/dist\/[^/]+\.js$/] } };

// The slow tests start a new process for every command, and with GZ_IA_TEST_KEEP_NODE=0 so do the quick ones.
const KEEP_NODE = { GZ_IA_TEST_KEEP_NODE: process.env.GZ_IA_TEST_KEEP_NODE ?? "1" };

export default defineConfig({
  test: {
    // A worker is idle while its test waits for a time limit or a terminal, which is about a third of the time.
    // Set here and not in the projects, where --maxWorkers could not override it.
    maxWorkers: availableParallelism() + 2,
    projects: [
      { test: { ...shared, server, name: "quick", include: ["test/**/*.test.ts"], exclude: [SLOW], env: KEEP_NODE } },
      { test: { ...shared, server, name: "slow", include: [SLOW] } },
    ],
  },
});
