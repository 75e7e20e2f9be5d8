#!/usr/bin/env node
import type { FrontEnds } from "../ui/cli/command.ts";

const frontEnds: FrontEnds = {
  dashboard: async (dir) => (await import("../ui/dashboard/terminal.ts")).runDashboard(dir),
  mcp: async (dir = ".") => (await import("../ui/mcp/server.ts")).serveMcp(dir, process.env),
};

async function start(args: string[]): Promise<void> {
  const [command, handle, ...rest] = args.slice(args[0] === "session" ? 1 : 0);
  const isPlainPath = command === "path" && handle !== undefined && !handle.startsWith("-") && rest.length === 0;
  if (isPlainPath && (await import("../ui/cli/quick-path.ts")).printPathQuickly(handle)) return;
  await (await import("../ui/cli/main.ts")).main(args, frontEnds);
}

void start(process.argv.slice(2));
