// opencode has no command hooks. It loads this into its own process, and providers/opencode/adapter.ts reads what it sends.

import { askSupervisor } from "../base/system/channel.ts";
import type { ClientJson } from "../core/providers/adapter.ts";

const send = (payload: object): Promise<{ denied?: string } | null> =>
  askSupervisor(process.env.GZ_IA_SOCKET ?? "", "hook", payload);

export const id = "gz-ia";

export async function server({ directory }: { directory: string }, options: { defaults: object }): Promise<object> {
  const subagents = new Set<string>();
  let message: string | undefined;
  let reports: Promise<unknown> = Promise.resolve();
  // opencode does not wait for event handlers, so they are queued to arrive in order.
  const report = (payload: object): void => {
    reports = reports.then(() => send(payload)).catch(() => {});
  };
  report({ event: "start" });
  // The supervisor must have heard this before opencode prints anything, or it takes the run for unguarded.
  await reports;

  return {
    async config(config: ClientJson) {
      // The last rule that matches wins, so ours go first.
      const own = typeof config.permission === "string" ? { "*": config.permission } : config.permission;
      const defaults: ClientJson = { ...options.defaults };
      for (const [tool, rules] of Object.entries(own ?? {})) {
        const fallback = typeof defaults[tool] === "string" ? { "*": defaults[tool] } : defaults[tool];
        delete defaults[tool];
        defaults[tool] = typeof rules === "object" ? { ...fallback, ...rules } : rules;
      }
      config.permission = defaults;
    },
    // Any exception denies the call, a supervisor that cannot be reached included.
    async "tool.execute.before"({ tool }: ClientJson, { args }: ClientJson) {
      await reports;
      const reply = await send({ event: "tool", tool, args, cwd: directory });
      if (reply?.denied) throw new Error(reply.denied);
    },
    async event({ event: { type, properties } }: ClientJson) {
      const { sessionID, info, part, status, permission, patterns } = properties ?? {};
      if (type === "session.created" && info.parentID) subagents.add(info.id);
      if (type === "permission.asked") report({ event: "asks", what: `${permission} ${patterns?.join(", ")}` });
      if (type === "question.asked") report({ event: "asks", what: "question" });
      if (type === "permission.replied" || type === "question.replied") report({ event: "busy" });
      if (type === "session.status" && status.type === "retry") report({ event: "retry", status });
      const isSubagent = subagents.has(sessionID ?? part?.sessionID);
      if (type === "message.part.updated" && part.type === "step-finish")
        report({ event: isSubagent ? "subagent-step" : "step", part });
      if (isSubagent) return;
      if (type === "message.part.updated" && part.type === "text" && part.time?.end) message = part.text;
      if (type === "session.status" && status.type === "busy") report({ event: "busy", sessionID });
      if (type === "session.idle") report({ event: "idle", sessionID, message });
    },
  };
}
