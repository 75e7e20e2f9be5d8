// Runs the built CLI again and again in this one process. Each command gets modules, variables and a working directory
// of its own. Only compiled code is carried over, which is much of what a command costs.
const { readdirSync, readFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { dirname } = require("node:path");
const vm = require("node:vm");

const [, , cli, endMark] = process.argv;
const requireBeside = createRequire(cli);
const compiled = new Map();
const timers = new Set();

const remembered =
  (setTimer) =>
  (...args) => {
    const timer = setTimer(...args);
    timers.add(timer);
    return timer;
  };
const TIMERS = { setTimeout: remembered(setTimeout), setInterval: remembered(setInterval) };

function compile(filename) {
  const parameters = ["exports", "require", "module", "__filename", "__dirname", ...Object.keys(TIMERS)];
  const source = readFileSync(filename, "utf8").replace(/^#!.*/, "");
  return vm.compileFunction(source, parameters, { filename });
}

function loadAfresh() {
  const modules = new Map();
  const load = (name) => {
    if (!name.endsWith(".cjs")) return requireBeside(name);
    const file = requireBeside.resolve(name);
    if (!modules.has(file)) {
      const module = { exports: {} };
      modules.set(file, module);
      if (!compiled.has(file)) compiled.set(file, compile(file));
      compiled.get(file)(module.exports, load, module, file, dirname(file), ...Object.values(TIMERS));
    }
    return modules.get(file).exports;
  };
  load(cli);
}

const listeners = () =>
  [process, process.stdout, process.stderr].flatMap((emitter) =>
    emitter.eventNames().flatMap((event) => emitter.listeners(event).map((listener) => ({ emitter, event, listener }))),
  );
const openFiles = () => readdirSync("/dev/fd").length;

async function runCommand({ args, cwd, env }) {
  const own = new Set(listeners().map(({ listener }) => listener));
  const filesBefore = openFiles();
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.argv = [process.execPath, cli, ...args];
  process.chdir(cwd);

  // The command is over when a process of its own would end: when nothing is left to wait for.
  process.channel.unref();
  await new Promise((over) => {
    process.once("beforeExit", over);
    loadAfresh();
  });
  // It may count on its end to free a lock or close a pipe, and the input can be read only once.
  if (openFiles() > filesBefore || process.stdin.destroyed) process.exit();
  process.channel.ref();

  for (const timer of timers) clearTimeout(timer);
  timers.clear();
  for (const { emitter, event, listener } of listeners()) if (!own.has(listener)) emitter.off(event, listener);
  process.chdir("/");
  process.stdout.write(endMark);
  process.stderr.write(endMark);
  process.send(Number(process.exitCode ?? 0));
  process.exitCode = undefined;
}

process.on("message", runCommand).on("disconnect", () => process.exit());
