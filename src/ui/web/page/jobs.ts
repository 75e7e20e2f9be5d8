import { useEffect, useEffectEvent, useRef } from "react";
import { mutate } from "swr";
import type { CallName, ChangeName, InputOf, ResultOf } from "../calls.ts";
import type { Job } from "../jobs.ts";
import { COSTLY, call } from "./client.ts";
import { showError, useOverview } from "./state.ts";

const askAgain = (): Promise<unknown> => mutate((key) => Array.isArray(key) && key[0] !== COSTLY);

/** A short call that changes something. All that is polled is then asked for again. */
export function act<Name extends CallName>(name: Name, input: InputOf<Name>): Promise<ResultOf<Name>> {
  return call(name, input).finally(() => void askAgain());
}

/** Leaves a change to the server. Its progress and its end appear among the toasts. */
export async function begin<Name extends ChangeName>(name: Name, input: InputOf<Name>): Promise<void> {
  await call(name, input, { inBackground: true }).catch(showError);
  void mutate((key) => Array.isArray(key) && key[0] === "overview");
}

/** Calls back once for each job that ends while the caller is on the screen. */
export function useJobEndings(onEnd: (job: Job) => void): void {
  const { jobs } = useOverview();
  const ended = jobs.filter(({ isRunning }) => !isRunning);
  const known = useRef(new Set(ended.map(({ id }) => id)));
  const tell = useEffectEvent(onEnd);
  useEffect(() => {
    for (const job of ended.filter(({ id }) => !known.current.has(id))) {
      known.current.add(job.id);
      tell(job);
    }
  });
}

/** Whether the server is changing this session, or with null, the train. */
export function useIsBusy(session: string | null): boolean {
  return useOverview().jobs.some((job) => job.isRunning && job.session === session && job.name !== "preview");
}
