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
export function store(key: string, value: unknown): void {
  if (value === null) localStorage.removeItem(key);
  else localStorage.setItem(key, JSON.stringify(value));
  changes.dispatchEvent(new Event("change"));
}

/** State that survives a reload. `fallback` must keep its identity between renders. */
export function useStored<T>(key: string, fallback: T): [T, (value: T | null) => void] {
  const json = useSyncExternalStore(subscribe, () => localStorage.getItem(key));
  const value = useMemo(() => (json === null ? fallback : (JSON.parse(json) as T)), [json, fallback]);
  return [value, useCallback((next) => store(key, next), [key])];
}
