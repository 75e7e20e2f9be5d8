import { type DependencyList, useCallback, useEffect, useRef, useState } from "react";
import useSWR, { type SWRResponse } from "swr";
import { HarnessError, type SentError, unpackError } from "../../../base/model/error.ts";
import type { Notice } from "../../../base/model/event.ts";
import type { CallName, CallReply, InputOf, ResultOf } from "../calls.ts";

export const KEY = document.querySelector<HTMLMetaElement>("meta[name=key]")?.content ?? "";
// The link's token is used up. After a reload, the server's page for the code finds the key here.
sessionStorage.setItem("key", KEY);
history.replaceState(null, "", `/${location.hash}`);

/** A refusal or a failure, with what a check or a hook printed before it. */
export type CallFailure = HarnessError & { output?: string };

function failureOf(error: SentError, notices: Notice[]): CallFailure {
  const lines = notices.filter(({ level }) => level === "output").map(({ message }) => message);
  return Object.assign(unpackError(error), { output: lines.join("\n") });
}

interface CallOptions {
  inBackground?: boolean;
  onWarning?(notice: Notice): void;
}

/** The overview is always at hand, so a server that takes this long over it is away, as behind a tunnel that hangs. */
const OVERVIEW_PATIENCE_MS = 8000;

export async function call<Name extends CallName>(
  name: Name,
  input: InputOf<Name>,
  { inBackground, onWarning }: CallOptions = {},
): Promise<ResultOf<Name>> {
  const signal = name === "overview" ? AbortSignal.timeout(OVERVIEW_PATIENCE_MS) : null;
  const request = { method: "POST", headers: { Authorization: `Bearer ${KEY}` }, body: JSON.stringify(input), signal };
  const response = await fetch(`/api/${name}${inBackground ? "?background" : ""}`, request).catch(() => null);
  if (signal?.aborted) throw new HarnessError("failed", "The server does not answer. What you see may be out of date.");
  if (response === null || response.status === 401)
    throw new HarnessError("failed", "The server has stopped.", ["Run gz-ia web again, and open its new link."]);
  const reply: CallReply<ResultOf<Name>> = await response.json();
  for (const notice of reply.notices) if (notice.level === "warning") onWarning?.(notice);
  if ("error" in reply) throw failureOf(reply.error, reply.notices);
  return reply.result;
}

/** It reads every session, so neither opening a session nor a comment asks for it again. */
export const COSTLY: CallName = "conflicts";

/** Asks again at this interval, while the page is in view. With no input it asks nothing. */
export function usePolled<Name extends CallName>(
  name: Name,
  input: InputOf<Name> | null,
  everyMs: number | ((last?: ResultOf<Name>) => number),
): SWRResponse<ResultOf<Name>, CallFailure> {
  return useSWR<ResultOf<Name>, CallFailure>(input && [name, input], () => call(name, input as InputOf<Name>), {
    refreshInterval: everyMs,
    dedupingInterval: name === COSTLY ? Number(everyMs) : 0,
    keepPreviousData: true,
    onErrorRetry: (_error, _key, _config, retry) => setTimeout(retry, 2000),
  });
}

export interface Loaded<T> {
  value?: T;
  error?: CallFailure;
  isLoading: boolean;
  reload(): void;
}

/** For what must hold still under the reader: loads again only when `inputs` change, and keeps the last value meanwhile. */
export function useLoaded<T>(ask: () => Promise<T>, inputs: DependencyList): Loaded<T> {
  const [round, setRound] = useState(0);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the caller names them
  const load = useCallback(ask, [...inputs, round]);
  const [state, setState] = useState<{ value?: T; error?: CallFailure; from?: unknown }>({});
  const last = useRef(Promise.resolve());
  useEffect(() => {
    let isWanted = true;
    // One at a time: a browser has few connections to a server, and loads that wait for a lock could take them all.
    last.current = last.current.then(async () => {
      if (!isWanted) return;
      const [ending] = await Promise.allSettled([load()]);
      const loaded = ending.status === "fulfilled" ? { value: ending.value } : { error: ending.reason };
      if (isWanted) setState({ ...loaded, from: load });
    });
    return () => {
      isWanted = false;
    };
  }, [load]);
  return { ...state, isLoading: state.from !== load, reload: () => setRound((count) => count + 1) };
}

/** One call, made once for each input. With no input it asks nothing. */
export function useAnswer<Name extends CallName>(
  name: Name,
  input: InputOf<Name> | null,
): Loaded<ResultOf<Name> | null> {
  return useLoaded<ResultOf<Name> | null>(
    () => (input ? call(name, input) : Promise.resolve(null)),
    [name, JSON.stringify(input)],
  );
}
