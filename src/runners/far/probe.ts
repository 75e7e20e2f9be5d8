import { HarnessError } from "../../base/model/error.ts";
import { isContainer } from "../../base/model/runner.ts";
import { loadConfig } from "../../core/config/load.ts";
import type { Context } from "../../core/context/context.ts";
import { allProviders } from "../../core/providers/providers.ts";
import type { Planned } from "../runner.ts";
import { newAddress } from "./address.ts";
import { connect, type Far, PATIENT_MS } from "./connection.ts";
import { placeOf } from "./places/place-of.ts";

/** Throws unless the far side has git, its sandbox if that is wanted, its scheduler, and the agent's client. */
export async function requireFit({ layout, env }: Context, far: Far, { sandboxed, provider }: Planned): Promise<void> {
  const { providers } = (await loadConfig(layout, env)).values;
  const { program, install } = allProviders(providers).find(({ name }) => name === provider) ?? {};
  // A script of the project's is there only once the clone is.
  const programs = program === undefined || program.includes("/") ? [] : [program];
  const { found } = await far.call("examine", { sandboxed, programs });
  if (found.length === programs.length) return;
  throw new HarnessError(
    "failed",
    `The provider "${provider}" needs the program ${program}, which runner ${far.address.runner} does not have.`,
    [install ? `Install it there: ${install}` : "Install it there.", "Or choose another provider with -p."],
  );
}

/** A container is not made only to be asked: it is examined once its session has one. */
export async function probeRunner(context: Context, planned: Planned): Promise<void> {
  const address = newAddress(context.layout, planned);
  await (await placeOf(address.settings)).probe(context, address);
  if (!isContainer(address.settings)) await requireFit(context, await connect(context, address, PATIENT_MS), planned);
}
