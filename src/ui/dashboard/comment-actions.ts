import { locationOf, parsePlace } from "../../base/model/comment.ts";
import { handleOf, type Session } from "../../base/model/session.ts";
import { placeAt } from "./diff-document.ts";
import type { Dashboard } from "./state.ts";

/** Asks where, offering the first added line in view, and then what. */
export function addComment(dashboard: Dashboard, session: Session): void {
  const { diff, top = 0 } = dashboard.selection ?? {};
  if (!diff?.files.length) {
    dashboard.messages = [{ text: "There is no diff to comment on.", tone: "warning" }];
    return;
  }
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
