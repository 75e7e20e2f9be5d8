import { type Dispatch, type SetStateAction, useEffect, useEffectEvent, useMemo, useRef } from "react";
import type { Pointer } from "./lines.tsx";
import type { Cursor } from "./selection.ts";

/** Selects lines with the mouse. */
export function useDrag(setCursor: Dispatch<SetStateAction<Cursor | null>>, onEnd: () => void): Pointer {
  const isDragging = useRef(false);
  const pointer = useMemo(
    (): Pointer => ({
      press(place, extend) {
        isDragging.current = true;
        setCursor((before) => ({
          ...place,
          anchor: extend && before?.path === place.path ? (before.anchor ?? before.line) : place.line,
        }));
      },
      enter: (place) =>
        isDragging.current &&
        setCursor((before) => (before?.path === place.path ? { ...before, line: place.line } : before)),
      click: setCursor,
    }),
    [setCursor],
  );
  const release = useEffectEvent((): void => {
    if (isDragging.current) onEnd();
    isDragging.current = false;
  });
  useEffect(() => {
    const listener = (): void => release();
    addEventListener("mouseup", listener);
    return () => removeEventListener("mouseup", listener);
  }, []);
  return pointer;
}
