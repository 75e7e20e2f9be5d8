import type { LoadedConfig } from "../../base/model/config.ts";
import { toHarnessError } from "../../base/model/error.ts";
import { isContainer, type RunnerSettings } from "../../base/model/runner.ts";
import { listOf } from "../../base/model/text.ts";
import type { Finding } from "../../base/model/upkeep.ts";
import { randomId } from "../../base/system/files.ts";
import { requireTrust } from "../../core/config/load.ts";
import type { Context } from "../../core/context/context.ts";
import { allProviders } from "../../core/providers/providers.ts";
import { listLinks } from "../../core/store/links.ts";
import { newAddress, noteClone } from "../../runners/far/address.ts";
import { connect, disconnect, GLANCE_MS } from "../../runners/far/connection.ts";
import { placeOf } from "../../runners/far/places/place-of.ts";
import { finding } from "./finding.ts";

async function examineRunner(
  context: Context,
  loaded: LoadedConfig,
  name: string,
  settings: RunnerSettings,
): Promise<Finding[]> {
  const { values } = loaded;
  requireTrust(loaded, "runners");
  const address = newAddress(context.layout, { id: randomId(), runner: { name, settings }, network: "open" });
  // A container is only looked into, which needs no network, and some engines can give none.
  if (isContainer(settings)) address.network = "none";
  const place = await placeOf(settings);
  await place.probe(context, address);
  noteClone(context.layout, address);
  try {
    const far = await connect(context, address, 2 * GLANCE_MS);
    // A script of the project's is left out, since it comes with the clone.
    const clients = allProviders(values.providers).filter(({ program }) => !program.includes("/"));
    const programs = clients.map(({ program }) => program);
    const { versions, found } = await far.call("examine", { sandboxed: false, programs });
    const sandbox = await far.call("examine", { sandboxed: true, programs: [] }).then(() => null, toHarnessError);
    const wanted = clients.find((client) => client.name === values.provider);
    const missing = wanted ? (found.includes(wanted.program) ? [] : [wanted]) : found.length > 0 ? [] : clients;
    const unset = (settings.env ?? []).filter((variable) => !variable.includes("*") && !context.env[variable]);
    const warnings: [unknown, string, string[]][] = [
      [
        missing.length,
        `${name} has no ${wanted?.program ?? "agent client"}`,
        missing.flatMap(({ install }) => (install ? `Install there: ${install}` : [])),
      ],
      [sandbox, `${name} has no sandbox, so --sandbox and --perm autonomous fail there`, sandbox?.hints ?? []],
      [unset.length, `${name} is to get ${listOf(unset)}, which is not set here`, []],
    ];
    return [
      finding("ok", "runner", `${name} has ${[versions, ...found].join(", ")}`),
      ...warnings.flatMap(([applies, message, hints]) => (applies ? finding("warning", "runner", message, hints) : [])),
    ];
  } finally {
    await disconnect(address);
    await place.close?.(context, address);
  }
}

export async function runnerFindings(context: Context, loaded: LoadedConfig): Promise<Finding[]> {
  const examined = Object.entries(loaded.values.runners).map(([name, settings]) =>
    examineRunner(context, loaded, name, settings).catch((error) => {
      const { code, message, hints } = toHarnessError(error);
      const own = hints.filter((line) => !line.endsWith("gz-ia doctor"));
      if (code === "untrusted")
        return finding("warning", "runner", `${name} is not approved, so it was not contacted`, own);
      return finding("error", "runner", message, own);
    }),
  );
  const leftovers = listLinks(context.layout).flatMap(({ leaving, address: { id, runner } }) =>
    leaving ? finding("warning", "runner", `deleted session ${id} is still on ${runner}, until the next contact`) : [],
  );
  return [...(await Promise.all(examined)).flat(), ...leftovers];
}
