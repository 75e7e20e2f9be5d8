import { scratchRepo } from "../../support/scratch.ts";
import { EVERY_KIND_OF_WORK, PROJECT_FILES } from "../../upkeep/recovery/work.ts";

export const LOG = ".git/gz-ia/history/main.jsonl";
export const COLLECT_GARBAGE = "git reflog expire --expire=now --all; git gc --quiet --prune=now";

export const operationsOf = (repo, ...id) => repo.json("history", ...id).operations;
export const summariesOf = (repo, ...id) => operationsOf(repo, ...id).map(({ summary }) => summary);
export const undoNewest = (repo) => repo.gz("undo", operationsOf(repo)[0].id);

/** A session `job` with every kind of work, and a base that has moved on by these files. */
export function divergedSession(files = { "c.txt": "later\n", "lib/new.txt": "new\n" }) {
  const repo = scratchRepo({ files: PROJECT_FILES });
  const { path, id } = repo.session("job", EVERY_KIND_OF_WORK);
  repo.commit(files);
  return { repo, path, id };
}
