import { expect, test } from "vitest";
import { eventually } from "../support/scratch.ts";
import { repoWithClients } from "./offline.ts";

const ASK = `const [url, name, body] = process.argv.slice(1);
const headers = { authorization: "Bearer " + new URL(url).searchParams.get("token") };
fetch(new URL("/api/" + name, url), { method: "POST", headers, body }).then((reply) => reply.text()).then(console.log)`;

/** Makes the page's calls, from inside the network namespace that holds its server and the scripted model. */
async function serveOffline(repo) {
  const server = repo.startGz(["web", "--no-open"]);
  await eventually(() => server.output.stderr.includes("Ctrl-C"));
  const call = (name, input) => {
    const reply = JSON.parse(
      repo.run(["offline", "node", "-e", ASK, server.output.stdout.trim(), name, JSON.stringify(input)]).stdout,
    );
    expect(reply.error).toBeUndefined();
    return reply.result;
  };
  call("overview", { focus: null });
  return call;
}

const SLOW = { timeout: 400_000 };

test(
  "from the page, an agent fixes its failed check, and resolves a conflict that one undo takes back",
  SLOW,
  async (t) => {
    const repo = await repoWithClients(t);
    const first = repo.script({ shell: "echo wrong > a.txt" }, { say: "Done." });
    const rules = ["-p", "claude", "--sandbox", "-m", "autonomous", "--check", "grep right a.txt", "--attempts", "1"];
    const { id, path, state } = repo.json("run", ...rules, "-i", first.prompt);
    expect(state).toBe("failed");
    const call = await serveOffline(repo);

    const fix = repo.script({ shell: "echo right > a.txt" }, { say: "Fixed." });
    call("send", { id, reason: "Its check failed.", text: fix.prompt });
    expect(repo.json("wait", id).sessions).toMatchObject([{ state: "done", check: { status: "passed" } }]);

    repo.commit({ "a.txt": "mine\n" });
    // The prompt for a conflict names no script, so the model goes on with the last.
    fix.rewrite(...Array(2).fill({ shell: "echo mine and right > a.txt" }), { say: "Resolved." });
    expect(call("sync", { id, resolve: true }).text).toContain("Its agent resolved the conflicts");
    expect(repo.at(path).read("a.txt")).toBe("mine and right\n");

    call("undo", { operation: call("overview", { focus: id }).jobs.find(({ name }) => name === "sync").undo });
    expect(repo.at(path).read("a.txt")).toBe("right\n");
    expect(repo.json("show", id).change).toMatchObject({ behind: 1, conflicts: ["a.txt"] });
  },
);

test("a comment is sent from the page into a live conversation, and answered", SLOW, async (t) => {
  const repo = await repoWithClients(t);
  const first = repo.script({ write: "new.txt", content: "1\n" }, { say: "Written." });
  const { id } = repo.json("chat", "-b", "-p", "claude", "-m", "autonomous", "--no-sandbox", "-i", first.prompt);
  await eventually(() => repo.json("show", id).finalMessage === "Written.", 180_000);
  const call = await serveOffline(repo);
  const { snapshot } = call("review", { id, markRead: true });
  const comment = call("comment", { id, snapshot, path: "new.txt", line: 1, text: "Why one?" });
  const answer = repo.script(
    { mcp: "comment_reply", input: { comment_id: comment.id, text: "It is first." } },
    { say: "Said." },
  );

  call("sendComments", { id, text: answer.prompt });
  await eventually(() => answer.results().length > 0, 90_000);

  expect(answer.request()).toContain("Why one?");
  expect(call("comments", { id, snapshot })).toMatchObject([{ state: "sent", replies: [{ text: "It is first." }] }]);
  expect(repo.events(id).filter(({ type }) => type === "started")).toHaveLength(1);
});
