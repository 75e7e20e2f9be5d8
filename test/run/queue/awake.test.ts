import { expect, test } from "vitest";
import { at, eventually, scratchRepo } from "../../support/scratch.ts";

test("a desktop is kept awake while a task runs, and no longer", async () => {
  const scratch = scratchRepo();
  const [log, go] = [`${scratch.root}/inhibited`, `${scratch.root}/go`];
  // A stand-in, so that no test holds a real machine awake.
  for (const name of ["systemd-inhibit", "caffeinate"])
    scratch.write(`../bin/${name}`, `#!/bin/sh\necho held > '${log}'; cat; echo released >> '${log}'\n`, 0o755);
  const repo = at(scratch.dir, { ...scratch.env, XDG_CURRENT_DESKTOP: "GNOME" });

  repo.gz("run", "-b", "--", "sh", "-c", 'until [ -e "$0" ]; do sleep 0.1; done', go);
  await eventually(() => scratch.has(log) && scratch.read(log) === "held\n");
  scratch.write(go, "");

  await eventually(() => scratch.read(log).includes("released"));
  expect(scratch.read(log)).toBe("held\nreleased\n");
});
