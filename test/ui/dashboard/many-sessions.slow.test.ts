import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";
import { openDashboard } from "./open.ts";

test("keeps its help in view with 50 sessions and a huge diff, at any size", async (context) => {
  const repo = scratchRepo();
  repo.session("huge", "seq 1 900000 > big.txt; echo last > z.txt");
  repo.sh("seq 2 50 | xargs -P 4 -I % gz-ia new --name s%");
  const terminal = await openDashboard(context, repo, { env: { CI: "true" } });
  await terminal.shows("1 of 50 sessions");
  await terminal.shows("big.txt  added, +900000 -0");
  terminal.press("Right");
  await terminal.shows("Too large to show in full: gz-ia diff huge -- z.txt");
  terminal.type("j".repeat(60));
  await terminal.shows("50 of 50 sessions");
  expect(await terminal.shows("No changes to integrate.")).toMatch(/^gz-ia.*(\n.*){20}\nn new.*\n.*q quit\n/);

  for (const [columns, rows] of [
    [50, 16],
    [140, 40],
  ]) {
    terminal.tmux("resize-window", "-x", String(columns), "-y", String(rows));
    await terminal.shows(new RegExp(`^gz-ia[^]*\\n─{${columns}}\\n[^]*q quit\\n\\n$`));
  }
});
