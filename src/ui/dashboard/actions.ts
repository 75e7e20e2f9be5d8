import { locationOf, parsePlace } from "../../base/model/comment.ts";
import { toHarnessError } from "../../base/model/error.ts";
import { type Operation, operationInWords, timeOf } from "../../base/model/history.ts";
import { handleOf, isRunning, type Session } from "../../base/model/session.ts";
import { plural } from "../../base/model/text.ts";
import { placeAt } from "./diff-document.ts";
import type { Dashboard } from "./state.ts";

/** Why an action cannot start, if it cannot. */
type Refusal = string | undefined;

export const UNDO_KEY = "Press u to undo.";

export function startAgent(dashboard: Dashboard): void {
  dashboard.actOnText("task", "Task for a new agent", "Starting an agent", async (prompt) => {
    const { session } = await dashboard.harness.agent({ prompt, background: true });
    return { text: `Started ${session.provider} in session ${handleOf(session)}.`, select: session.id };
  });
}

export function startChat(dashboard: Dashboard): void {
  dashboard.act("Starting a chat", async () => {
    const { session } = await dashboard.harness.agent({ interactive: true, background: true });
    await dashboard.screen.handOver(() => dashboard.harness.attach(session.id));
    return { text: `Back from ${handleOf(session)}.`, select: session.id };
  });
}

export function attach(dashboard: Dashboard, session: Session): void {
  dashboard.act(`Attaching to ${handleOf(session)}`, async () => {
    await dashboard.screen.handOver(() => dashboard.harness.attach(session.id));
    return { text: `Back from ${handleOf(session)}.` };
  });
}

export function sendFeedback(dashboard: Dashboard, session: Session): void {
  const handle = handleOf(session);
  dashboard.actOnText(`message ${session.id}`, `Message to ${handle}`, `Sending to ${handle}`, async (text) => {
    await dashboard.harness.send(session.id, text);
    return { text: `Sent to ${handle}.` };
  });
}

/** Asks where, offering the first added line in view, and then what. */
export function addComment(dashboard: Dashboard, session: Session): Refusal {
  const { diff, top = 0 } = dashboard.selection ?? {};
  if (!diff?.files.length) return "There is no diff to comment on.";
  const askForText = (place: string): void => {
    dashboard.actOnText(`comment ${session.id}`, `Comment on ${place}`, "Commenting", async (text) => {
      const comment = await dashboard.harness.comment(session.id, {
        ...parsePlace(place),
        text,
        snapshot: diff.snapshot,
      });
      await dashboard.selection?.loadDiff();
      return { text: `Commented on ${locationOf(comment)}. M sends the open comments.` };
    });
  };
  dashboard.question = { kind: "text", label: "Comment at", text: placeAt(diff, top), submit: askForText };
}

export function sendComments(dashboard: Dashboard, session: Session): void {
  dashboard.act(`Sending the comments to ${handleOf(session)}`, async () => {
    await dashboard.harness.sendComments(session.id);
    return { text: `Sent the open comments to ${handleOf(session)}.` };
  });
}

export function get(dashboard: Dashboard, session: Session): Refusal {
  const handle = handleOf(session);
  const { diff, problem } = dashboard.selection ?? {};
  if (!diff) return problem ?? "Its diff is still loading. Press g again.";
  if (diff.files.length === 0) return `${handle} has nothing new to integrate.`;
  const integrate = (squash: boolean, runHooks?: true) => (): void =>
    dashboard.act(`Integrating ${handle}`, async () => {
      let hookWarning = "";
      const decline = async (warning: string): Promise<boolean> => {
        hookWarning = warning;
        return false;
      };
      // Only the diff that was on the screen, whatever has happened in the worktree since.
      const options = { squash, expect: diff.snapshot, from: diff.baseCommit, runHooks: runHooks ?? decline };
      const result = await dashboard.screen
        .share(() => dashboard.harness.get(session.id, options))
        .catch((error) => {
          if (hookWarning === "") throw error;
          confirm(dashboard, `${hookWarning}\nRun your hooks on it?`, integrate(squash, true));
        });
      if (!result) return { text: hookWarning };
      const { branch, results } = result;
      for (const text of results.flatMap(({ warnings }) => warnings))
        dashboard.messages.push({ text, tone: "warning" });
      if (results[0]?.outcome === "nothing-new") return { text: `${handle} has nothing new to integrate.` };
      return { text: `Integrated ${handle} into ${branch ?? "HEAD"}. ${UNDO_KEY}` };
    });
  dashboard.question = {
    kind: "choice",
    label: `Integrate ${handle} (${plural(diff.files.length, "file")})?`,
    choices: { y: { label: "merge", choose: integrate(false) }, s: { label: "squash", choose: integrate(true) } },
  };
}

export function sync(dashboard: Dashboard, session: Session): void {
  const handle = handleOf(session);
  const merge = (resolve: boolean) => (): void =>
    dashboard.act(resolve ? `Resolving the conflicts of ${handle}` : `Syncing ${handle}`, async () => {
      const { outcome } = await dashboard.harness.sync(session.id, { resolve });
      return { text: outcome === "up-to-date" ? `${handle} is up to date.` : `Merged the base branch into ${handle}.` };
    });
  const choices = { a: { label: "its agent", choose: merge(true) }, m: { label: "me", choose: merge(false) } };
  if (session.change?.merge !== "conflicts" || session.provider === null) merge(false)();
  else dashboard.question = { kind: "choice", label: `${handle} will conflict. Who resolves it?`, choices };
}

export function stopAgent(dashboard: Dashboard, session: Session): void {
  confirm(dashboard, `Stop ${handleOf(session)}? Its work is kept.`, () =>
    dashboard.act(`Stopping ${handleOf(session)}`, async () => {
      await dashboard.harness.kill(session.id);
      return { text: `Stopped ${handleOf(session)}.` };
    }),
  );
}

export function remove(dashboard: Dashboard, session: Session): void {
  const choose = (): void =>
    dashboard.act(`Deleting ${handleOf(session)}`, async () => {
      await dashboard.harness.delete(session.id);
      return { text: `Deleted ${handleOf(session)}. ${UNDO_KEY}` };
    });
  // Undo brings back the files, but not a running agent.
  if (isRunning(session)) confirm(dashboard, `Stop and delete ${handleOf(session)}?`, choose);
  else choose();
}

/** Names what it would take back before it asks, and then takes back only that. */
export function undo(dashboard: Dashboard): void {
  const ask = (operations: Operation[]): void => {
    const next = operations.find(({ nextToUndo }) => nextToUndo);
    if (next === undefined) dashboard.warn("There is no get or delete to take back.");
    else
      confirm(dashboard, `Take back the ${next.summary}, done ${timeOf(next)}?`, () =>
        dashboard.act("Undoing", async () => {
          const { operation, ids } = await dashboard.harness.undo({ expect: next.id });
          return { text: `Took back the ${operationInWords(operation)}.`, select: ids[0] };
        }),
      );
  };
  const report = (error: unknown): void => dashboard.warn(toHarnessError(error).message, "error");
  void dashboard.harness.history().then(ask, report).then(dashboard.screen.draw);
}

function confirm(dashboard: Dashboard, label: string, choose: () => void): void {
  dashboard.question = { kind: "choice", label, choices: { y: { label: "yes", choose } } };
}
