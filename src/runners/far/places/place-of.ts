import { isContainer, type RunnerSettings } from "../../../base/model/runner.ts";
import type { Place } from "../place.ts";
import { command, loginNode, ssh } from "./programs.ts";

export async function placeOf(settings: RunnerSettings): Promise<Place> {
  if (isContainer(settings)) return (await import("./container.ts")).container;
  if (settings.ssh !== undefined) return ssh;
  return settings.command ? command : loginNode;
}
