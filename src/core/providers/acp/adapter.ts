import { entryPoint } from "../../../base/system/entry-points.ts";
import { exists, readText } from "../../../base/system/files.ts";
import { findProgram } from "../../../base/system/spawn.ts";
import type { Adapter, AgentRun, ClientLaunch } from "../adapter.ts";
import { instructionsFor } from "../instructions.ts";
import type { AcpJob } from "./conversation.ts";
import { acpProtocol } from "./protocol.ts";

const PATIENCE_MS = 600_000;

export interface AcpAgent extends Pick<Adapter, "name" | "title" | "program" | "install" | "enforces"> {
  /**
   * Its own arguments. Without a `model`, the run's is chosen through the protocol. `copies` are settings that it
   * must be able to replace, which a file that is mounted in the sandbox does not allow.
   */
  prepare(
    run: AgentRun,
  ): Promise<Omit<ClientLaunch, "argv" | "input"> & { args: string[]; model?: string | null; copies?: string[] }>;
}

/** A provider for any program that speaks the Agent Client Protocol. */
export function acpProvider(agent: AcpAgent): Adapter {
  return {
    ...agent,
    restrictsTools: false,
    isHeadlessOnly: true,
    async prepare(run) {
      const { args, needs, model = run.model, copies = [], ...launch } = await agent.prepare(run);
      const program = findProgram(agent.program, run.env, run.base) ?? agent.program;
      const { permission, sandboxed, cwd, conversationId, briefing } = run;
      const job: AcpJob = {
        ...{ permission, sandboxed, cwd, conversationId, briefing, model },
        instructions: instructionsFor(run, ["AGENTS.md"], ["CLAUDE.md"]),
        prompt: run.prompt ?? "",
        recap: run.recap(),
        copies: copies.filter((path) => sandboxed && exists(path)).map((path) => [path, readText(path) ?? ""]),
        patienceMs: PATIENCE_MS,
      };
      return {
        ...launch,
        argv: [...entryPoint("acp"), program, ...args],
        input: JSON.stringify(job),
        needs: { ...needs, readable: [...(needs.readable ?? []), program] },
      };
    },
    protocol: acpProtocol(agent.install !== null),
  };
}
