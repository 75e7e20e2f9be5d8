import { expect, test } from "vitest";
import { eventually } from "../support/scratch.ts";
import { PROVIDERS, repoWithClients } from "./offline.ts";

const TROUBLES = {
  overloaded: { refuse: "overloaded" },
  broken: { refuse: "broken" },
  cut: { cut: true },
  credit: { refuse: "credit" },
};
const PATIENCE_MS = 240_000;

// A client retries by itself for up to a minute, so all of one client's troubles happen at the same time.
test.for(PROVIDERS)(
  "%s: a 529, a 500 and a cut stream are outages, no credit is not, and a list outlasts a refused connection",
  { timeout: 3 * PATIENCE_MS },
  async (provider, t) => {
    const [repo, night] = [await repoWithClients(t), await repoWithClients(t)];
    const agent = (name, { prompt }) => ["run", "--keep", "--name", name, "-p", provider, "-i", prompt];
    await night.setServer("down");
    night.gz(...agent("first", night.script({ write: "done.txt", content: "Done.\n" })), "-b");

    await Promise.all(
      Object.entries(TROUBLES).map(([name, step]) => repo.startGz(agent(name, repo.script(step))).done),
    );

    const endings = repo
      .json("list")
      .sessions.map(({ name, state, stopReason, needs }) => [name, [state, stopReason ?? needs.text]]);
    expect(Object.fromEntries(endings)).toEqual({
      overloaded: ["failed", "outage"],
      broken: ["failed", "outage"],
      cut: ["failed", "outage"],
      credit: ["failed", expect.stringContaining("out of credit")],
    });

    const hasPaused = () => night.events("first").some(({ message }) => message?.includes("is paused until"));
    await eventually(hasPaused, PATIENCE_MS);
    night.gz(...agent("second", night.script({ mcp: "ask_developer", input: { text: "Which one?" } })), "-b");
    await night.setServer("up");
    await night.startGz(["wait", "--all"]).done;

    expect(night.json("show", "first")).toMatchObject({ state: "done", change: { files: 1 } });
    expect(night.json("show", "second")).toMatchObject({ state: "waiting", needs: { text: "Which one?" } });
  },
);
