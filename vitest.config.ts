import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const SLOW = "test/**/*.slow.test.ts";

// What the tests change is in other processes and scratch folders, so a worker can go on to the next file.
const shared = { isolate: false, testTimeout: 180_000, hookTimeout: 120_000 };

// The built library needs no transform, and runs faster without one.
const server = { deps: { external: [/\/dist\/[^/]+\.js$/] } };

export default defineConfig({
  test: {
    // A worker is idle while its test waits for a time limit or a terminal, which is about a third of the time.
    // Set here and not in the projects, where --maxWorkers could not override it.
    maxWorkers: availableParallelism() + 2,
    projects: [
      { test: { ...shared, server, name: "quick", include: ["test/**/*.test.ts"], exclude: [SLOW] } },
      { test: { ...shared, server, name: "slow", include: [SLOW] } },
    ],
  },
});
