import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { cpus, homedir, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const CACHE = resolve(process.env.GZ_IA_BENCH_DIR ?? join(tmpdir(), "gz-ia-bench"));
const DIST = resolve(import.meta.dirname, "../dist");

const home = join(CACHE, "home");
fs.mkdirSync(home, { recursive: true });
fs.writeFileSync(
  join(home, ".gitconfig"),
  "[user]\nname = Developer\nemail = developer@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n" +
    "[maintenance]\nauto = false\n",
);

/** No setting of the person who runs the benchmark reaches git or gz-ia. */
export const ENV = {
  PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
  HOME: home,
  LANG: "C.UTF-8",
  GIT_CONFIG_NOSYSTEM: "1",
};

export function run(cwd, argv, options = {}) {
  const result = spawnSync(argv[0], argv.slice(1), { cwd, env: ENV, encoding: "utf8", maxBuffer: 2 ** 28, ...options });
  if (result.error) throw result.error;
  if (result.status !== 0) throw new Error(`${argv.join(" ")} exited ${result.status} in ${cwd}\n${result.stderr}`);
  return result.stdout?.trim();
}

export const gzArgv = (...args) => [process.execPath, join(DIST, "cli.cjs"), ...args];
export const gz = (cwd, ...args) => run(cwd, gzArgv(...args));
export const git = (cwd, ...args) => run(cwd, ["git", ...args]);
export const emptyNode = () => run(CACHE, [process.execPath, "-e", "0"]);

/** npm keeps the caller's registry settings and cache. */
export const npm = (cwd, ...args) =>
  run(cwd, ["npm", ...args, "--no-audit", "--no-fund", "--prefer-offline"], { env: process.env });

/** Where cargo is rustup's, it finds its toolchains through the caller's home. */
export const cargo = (cwd, ...args) =>
  run(cwd, ["cargo", ...args, "--offline"], {
    env: { ...ENV, RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup") },
  });

export function timed(work) {
  const started = performance.now();
  work();
  return performance.now() - started;
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Times each piece of work in turn, round after round, after one round that is not counted. */
export function alternate(rounds, ...works) {
  const samples = Array.from({ length: rounds + 1 }, () => works.map(timed)).slice(1);
  return works.map((_, index) => median(samples.map((round) => round[index])));
}

/** The processes that this benchmark started, directly or not: only they have its HOME. */
function ownProcesses() {
  return fs.readdirSync("/proc").filter((pid) => {
    try {
      return /^\d+$/.test(pid) && fs.readFileSync(`/proc/${pid}/environ`, "utf8").split("\0").includes(`HOME=${home}`);
    } catch {
      return false;
    }
  });
}

/** Processor time of the whole machine, since the kernel's own threads do much of a file system's work. */
export function busyMs() {
  return cpus().reduce((sum, { times: { user, nice, sys, irq } }) => sum + user + nice + sys + irq, 0);
}

/** The memory of those processes together. A page that several share counts for each. */
export function residentKilobytes() {
  const of = (pid) => {
    try {
      return Number(fs.readFileSync(`/proc/${pid}/status`, "utf8").match(/VmRSS:\s*(\d+)/)[1]);
    } catch {
      return 0;
    }
  };
  return ownProcesses().reduce((sum, pid) => sum + of(pid), 0);
}

/** Waits for gz-ia's background work, and gives the time that it took. Then flushes the disk. */
export async function settle() {
  const started = performance.now();
  while (ownProcesses().length > 0) await sleep(100);
  const waited = performance.now() - started;
  run(CACHE, ["sync", "-f", "."]);
  return waited;
}
