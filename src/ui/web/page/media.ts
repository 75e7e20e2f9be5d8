import { useCallback, useSyncExternalStore } from "react";

export const DARK = matchMedia("(prefers-color-scheme: dark)");
export const NARROW = matchMedia("(max-width: 860px)");
export const WIDE = matchMedia("(min-width: 1600px)");

export function useMedia(query: MediaQueryList): boolean {
  const subscribe = useCallback(
    (listener: () => void) => {
      query.addEventListener("change", listener);
      return () => query.removeEventListener("change", listener);
    },
    [query],
  );
  return useSyncExternalStore(subscribe, () => query.matches);
}
