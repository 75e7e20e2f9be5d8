// The page's own state. Sessions and jobs are the server's, and what must outlive a reload is in stored.ts.

import { createContext, type ReactElement, useContext, useSyncExternalStore } from "react";
import type { Project } from "../../../base/model/web.ts";
import type { Overview } from "../live.ts";
import type { CallFailure } from "./client.ts";

interface State {
  /** The address ends in nothing for the inbox, or in #train, #<id>, or #<id>/<id> for a comparison. */
  route: string;
  dialog: ReactElement | null;
  /** Failures of calls that no form is waiting for. */
  errors: CallFailure[];
}

let state: State = { route: location.hash.slice(1), dialog: null, errors: [] };
const listeners = new Set<() => void>();

function update(change: Partial<State>): void {
  state = { ...state, ...change };
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const usePageState = <Key extends keyof State>(key: Key): State[Key] =>
  useSyncExternalStore(subscribe, () => state[key]);

addEventListener("hashchange", () => {
  if (state.route !== location.hash.slice(1)) update({ route: location.hash.slice(1), dialog: null });
});

/** At once, so that the next key already acts on the new screen. */
export function go(route: string): void {
  location.hash = route;
  update({ route });
}

export const openDialog = (dialog: ReactElement): void => update({ dialog });
export const closeDialog = (): void => update({ dialog: null });

export const showError = (error: CallFailure): void =>
  update({ errors: [...state.errors.filter(({ message }) => message !== error.message), error] });
export const dismissError = (error: CallFailure): void =>
  update({ errors: state.errors.filter((other) => other !== error) });

type Known = Overview & { project: Project | null };

const NO_OVERVIEW: Known = { root: "", project: null, jobs: [], sessions: [], problem: null, latest: null };

/** Its sessions are in the order of the list. */
export const OverviewContext = createContext(NO_OVERVIEW);
export const useOverview = (): Known => useContext(OverviewContext);
export const useBranch = (): string => useOverview().project?.branch ?? "HEAD";
