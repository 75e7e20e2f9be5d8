import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import * as v from "valibot";
import { now } from "../../base/model/clock.ts";
import { DAY_MS } from "../../base/model/duration.ts";
import { HarnessError } from "../../base/model/error.ts";
import type { Env } from "../../base/model/session.ts";
import { isAccessible, nearestExisting, writeJson } from "../../base/system/files.ts";
import { start } from "../../base/system/spawn.ts";
import { stampOf } from "../../base/system/untrusted-files.ts";
import { readStateFile } from "../store/state-file.ts";
import type { Client } from "./client.ts";

const PATIENCE_MS = 30_000;

const knownVersion = v.object({ identity: v.string(), version: v.string(), askedAt: v.number() });

async function askVersion(program: string, env: Env): Promise<string | null> {
  const child = start({ argv: [program, "--version"], cwd: "/", env }, ["ignore", "pipe", "ignore"]);
  child.on("error", () => {});
  const deadline = setTimeout(() => {
    child.kill("SIGKILL");
    child.stdout?.destroy();
  }, PATIENCE_MS);
  const output = child.stdout ? await text(child.stdout).catch(() => "") : "";
  clearTimeout(deadline);
  return /\d+\.\d+\.\d+/.exec(output)?.[0] ?? null;
}

/** Null if the program does not tell. Asking takes up to two seconds, so the answer is kept in `cacheFile`. */
export async function clientVersion(program: string, env: Env, cacheFile: string): Promise<string | null> {
  const file = realpathSync(program);
  const identity = `${stampOf(file)} ${file}`;
  const known = readStateFile(cacheFile, knownVersion);
  // A version manager's shim stays the same file when the program behind it changes, so an answer also expires.
  if (known?.identity === identity && now() - known.askedAt < DAY_MS) return known.version;
  const version = await askVersion(program, env);
  if (version !== null && isAccessible(nearestExisting(dirname(cacheFile)), "write")) {
    writeJson(cacheFile, { identity, version, askedAt: now() });
  }
  return version;
}

export function isAtLeast(version: string, oldest: string): boolean {
  return version.localeCompare(oldest, "en", { numeric: true }) >= 0;
}

/** Throws if gz-ia cannot guard this version. Otherwise gives what the developer should know of it, if anything. */
export function judgeVersion(client: Client, version: string | null): string | null {
  const { title, testedVersion, unsupported, install } = client;
  if (version === null) return `${title} did not tell its version. gz-ia is tested with ${testedVersion}.`;
  if (unsupported && isAtLeast(version, unsupported.from)) {
    throw new HarnessError("refused", `gz-ia cannot run ${title} ${version}: ${unsupported.why}.`, [
      `Put a supported version first on your PATH: ${install}@${testedVersion}`,
      "Or choose another provider with -p.",
    ]);
  }
  const isSameMajor = Number.parseInt(version, 10) === Number.parseInt(testedVersion, 10);
  return isSameMajor ? null : `This is ${title} ${version}, and gz-ia is tested with ${testedVersion}.`;
}
