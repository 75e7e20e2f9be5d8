import { hasObject, holdingCommit, holdingTree } from "../../base/git/commits.ts";
import { updateRefs } from "../../base/git/refs.ts";
import type { Checkout } from "../../base/git/run.ts";
import { stageBlobs } from "../../base/git/shared-state.ts";
import { historyRef } from "../../core/store/layout.ts";
import type { BaseState, WorktreeState } from "../../core/store/step.ts";

type State = BaseState | WorktreeState;

function commitsOf(state: State): string[] {
  const own = "commit" in state ? [state.commit] : [state.head, state.tip ?? state.head];
  return [...own, ...(state.merge?.heads ?? [])];
}

const treesOf = (state: State): string[] => ("commit" in state ? [state.tree] : [state.files, state.staged]);

/** Keeps `git gc` off all that it takes to return to these states, until the sweep finds the ref too old. */
export async function keepStates(at: Checkout, states: State[]): Promise<void> {
  const tree = await holdingTree(at, states.flatMap(stageBlobs), states.flatMap(treesOf));
  const holder = await holdingCommit(at, tree, states.flatMap(commitsOf), "gz-ia: what an undo or a redo needs");
  await updateRefs(at, [{ ref: historyRef(holder), to: holder }], "history");
}

export async function isStateKept(at: Checkout, state: State): Promise<boolean> {
  const objects = new Set([...commitsOf(state), ...treesOf(state)]);
  return (await Promise.all([...objects].map((object) => hasObject(at, object)))).every(Boolean);
}
