import { cpus, totalmem } from "node:os";
import { parseArgs } from "node:util";
import { removeSessions } from "./fixtures.mjs";
import { CACHE, git, run, settle } from "./machine.mjs";
import { HEADER, tableLine } from "./report.mjs";
import { builds, burst, creation, cycles, deletion, dependencies, medium } from "./rows/lifecycle.mjs";
import { floor, morning, night, processes, release } from "./rows/night.mjs";
import { gitGuard, network, path, sandbox, supervisor, toolGuard } from "./rows/overhead.mjs";
import { longList, queue } from "./rows/queue.mjs";
import { conflicts, diff, list, manyConflicts, read, scaling } from "./rows/review.mjs";
import { runner } from "./rows/runner.mjs";
import { web } from "./rows/web.mjs";

// The Linux tree comes last: a file system stays slow for a while after so many files are deleted.
const ROWS = {
  path,
  "tool-guard": toolGuard,
  "git-guard": gitGuard,
  sandbox,
  network,
  supervisor,
  floor,
  processes,
  queue,
  "long-list": longList,
  morning,
  night,
  release,
  medium,
  runner,
  dependencies,
  builds,
  list,
  scaling,
  conflicts,
  "many-conflicts": manyConflicts,
  diff,
  read,
  web,
  new: creation,
  burst,
  delete: deletion,
  cycles,
};

const { values, positionals } = parseArgs({
  options: { rounds: { type: "string" }, fixture: { type: "string" }, tasks: { type: "string" } },
  allowPositionals: true,
  strict: false,
});
const [rounds, tasks] = [values.rounds, values.tasks].map((text) => (text === undefined ? undefined : Number(text)));
const isValid =
  Object.keys(values).every((key) => ["rounds", "fixture", "tasks"].includes(key)) &&
  [undefined, "linux", "medium"].includes(values.fixture) &&
  [rounds, tasks].every((count) => count === undefined || (Number.isInteger(count) && count >= 1));
if (!isValid || positionals.some((name) => !Object.hasOwn(ROWS, name))) {
  console.error(
    `Usage: npm run bench -- [--rounds <n>] [--fixture linux|medium] [--tasks <n>] [<row>...]\n--fixture is for new, burst, delete and cycles, and --tasks for the rows that run a list.\nRows: ${Object.keys(ROWS).join(", ")}`,
  );
  process.exit(2);
}

const fileSystem = run(CACHE, ["df", "--output=fstype", "."]).split("\n").at(-1);
const machine = `${cpus().length} cores (${cpus()[0].model}), ${Math.round(totalmem() / 2 ** 30)} GiB, ${fileSystem}`;
console.log(`${machine}, Node ${process.versions.node}, ${git(CACHE, "version")}\n\n${HEADER}`);

for (const name of positionals.length > 0 ? positionals : Object.keys(ROWS)) {
  try {
    for (const figure of await ROWS[name](rounds, { fixture: values.fixture, tasks })) console.log(tableLine(figure));
  } catch (error) {
    console.error(`The row "${name}" could not be measured: ${error.message}`);
    process.exitCode = 1;
  }
  await settle();
}
removeSessions();
