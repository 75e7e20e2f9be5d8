import { useCallback, useMemo, useSyncExternalStore } from "react";

const changes = new EventTarget();

function subscribe(listener: () => void): () => void {
  changes.addEventListener("change", listener);
  addEventListener("storage", listener);
  return () => {
    changes.removeEventListener("change", listener);
    removeEventListener("storage", listener);
  };
}

/** Null forgets. */
export function store(key: string, value: unknown, storage = localStorage): void {
  if (value === null) storage.removeItem(key);
  else storage.setItem(key, JSON.stringify(value));
  changes.dispatchEvent(new Event("change"));
}

export const stored = <T>(key: string, storage = localStorage): T | null => JSON.parse(storage.getItem(key) ?? "null");

export const append = (key: string, text: string): void => store(key, (stored<string>(key) ?? "") + text);

/** What has been typed there since is kept. */
export function forgetIfStill(key: string, value: unknown): void {
  if (stored(key) === value) store(key, null);
}

/** State that survives a reload. `fallback` must keep its identity between renders. */
export function useStored<T>(key: string, fallback: T, storage = localStorage): [T, (value: T | null) => void] {
  const json = useSyncExternalStore(subscribe, () => storage.getItem(key));
  const value = useMemo(() => (json === null ? fallback : (JSON.parse(json) as T)), [json, fallback]);
  return [value, useCallback((next) => store(key, next, storage), [key, storage])];
}
