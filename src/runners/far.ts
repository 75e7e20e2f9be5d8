import type { SessionRecord } from "../base/model/record.ts";
import { readLink } from "../core/store/links.ts";
import { wasSignalledInside } from "./bubblewrap.ts";
import type { Runner } from "./runner.ts";

const loadContact = (): Promise<typeof import("./far/contact.ts")> => import("./far/contact.ts");
const loadProcesses = (): Promise<typeof import("./far/processes.ts")> => import("./far/processes.ts");

/** Runs a process on another machine or in a container, where gz-ia keeps a session of the same id. */
export const farRunner = ({ sandboxed }: Pick<SessionRecord, "sandboxed">): Runner => ({
  confines: sandboxed,
  hasPrivateGit: true,
  hasMirror: true,
  probe: async (context, planned) => (await import("./far/probe.ts")).probeRunner(context, planned),
  start: async (context, record, _launch, options) => (await loadProcesses()).startProcess(context, record, options),
  wasSignalled: wasSignalledInside,
  isAlive: async (context, id) => (await loadProcesses()).hasProcesses(context, id),
  stop: async (context, id) => (await loadProcesses()).stopProcesses(context, id),
  bringBack: async (context, record) => (await loadContact()).tryExchangeWithRunner(context, record, true),
  catchUp: async (context, record) => (await import("./far/catch-up.ts")).catchUp(context, record).catch(() => {}),
  sendIn: async (context, record) => (await loadContact()).tryExchangeWithRunner(context, record, false),
  async otherWork({ layout }, { id }) {
    const { otherWork = [], trouble } = readLink(layout, id) ?? {};
    const behind = trouble ? [`The runner may hold newer work, which is not in the diff. ${trouble.message}`] : [];
    return [...otherWork.map((work) => `On the runner: ${work}`), ...behind];
  },
  unfinishedCommand: async ({ layout }, { id }) => readLink(layout, id)?.unfinished ?? null,
  free: async (context, id) => (await import("./far/release.ts")).releaseFarSide(context, id, "keep-work"),
  async findFault(context, record) {
    await (await loadContact()).tryExchangeWithRunner({ ...context, notify() {} }, record, true);
    return readLink(context.layout, record.id)?.trouble ?? null;
  },
});
