import { createRoot } from "react-dom/client";
import { App } from "./app.tsx";
import { catchStrayKey, noteMove } from "./typing.ts";

addEventListener("keydown", (event) => catchStrayKey(event) && event.stopImmediatePropagation(), { capture: true });
for (const type of ["pointerdown", "focusin"]) addEventListener(type, noteMove, { capture: true });

const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
