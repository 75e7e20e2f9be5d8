import { setFlagsFromString } from "node:v8";

/** False in the library, whose process is someone else's to tune. */
declare const GZ_IA_OWNS_PROCESS: boolean;

/** Under a flood of short-lived text V8 grows its nursery by tens of megabytes, and a supervisor gains nothing by it. */
export function stopHeapGrowing(): void {
  if (GZ_IA_OWNS_PROCESS) setFlagsFromString("--semi-space-growth-factor=1");
}
