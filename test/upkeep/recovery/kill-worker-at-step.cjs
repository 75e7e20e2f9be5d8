// As kill-at-step.cjs, for the background worker alone. It is preloaded through NODE_OPTIONS.
if (process.env.GZ_IA_WORKER) {
  require("./kill-at-step.cjs");
  process.on("exit", () => require("node:fs").writeFileSync(`${process.env.HOME}/worker-ended`, ""));
}
