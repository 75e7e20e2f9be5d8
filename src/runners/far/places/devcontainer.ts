import { dirname, join } from "node:path";
import stripJsonComments from "strip-json-comments";
import { HarnessError } from "../../../base/model/error.ts";
import type { Env } from "../../../base/model/session.ts";
import { listOf } from "../../../base/model/text.ts";
import { exists } from "../../../base/system/files.ts";
import { capture, findProgram } from "../../../base/system/spawn.ts";
import { loadConfig, requireTrust } from "../../../core/config/load.ts";
import { readSettingsFile } from "../../../core/config/text-file.ts";
import { type Context, warnOf } from "../../../core/context/context.ts";
import type { Address } from "../place.ts";
import { type Blueprint, interpret, type Metadata } from "./devcontainer-metadata.ts";
import type { Engine } from "./engine.ts";

/** All that the CLI and the engine need, to find their settings and reach a registry. */
const TOOL_VARIABLE =
  /^(PATH|HOME|TMPDIR|DBUS_SESSION_BUS_ADDRESS|NODE_EXTRA_CA_CERTS|(XDG|DOCKER|CONTAINERS?|SSL_CERT)_\w+|\w+_PROXY)$/i;

interface Devcontainer {
  cli: string;
  file: string;
  text: string;
  settings: Metadata;
}

interface ImageDetails {
  Id: string;
  Config: { Env?: string[] | null; Labels?: Record<string, string | undefined> | null };
}

function parse(file: string, text: string): Metadata {
  try {
    return { ...JSON.parse(stripJsonComments(text, { trailingCommas: true })) };
  } catch (error) {
    throw new HarnessError("bad-config", `${file} is not valid JSON: ${(error as Error).message}`, ["Correct it."]);
  }
}

/** The project's file and the CLI that builds it. Throws unless both are there and fit. */
export function findDevcontainer({ layout, env }: Context, { runner }: Address): Devcontainer {
  const useImage = `set image in [runners.${runner}], in place of devcontainer.`;
  const file = [".devcontainer/devcontainer.json", ".devcontainer.json"]
    .map((name) => join(layout.base, name))
    .find(exists);
  if (file === undefined) {
    throw new HarnessError("bad-config", `Runner ${runner} needs .devcontainer/devcontainer.json, and there is none.`, [
      `Add one, or ${useImage}`,
    ]);
  }
  const text = readSettingsFile(file) ?? "";
  const settings = parse(file, text);
  if (settings.dockerComposeFile !== undefined) {
    throw new HarnessError("bad-config", `${file} uses Docker Compose, and runner ${runner} runs only one container.`, [
      `Build that service's image, and ${useImage}`,
    ]);
  }
  const cli = findProgram("devcontainer", env);
  if (cli !== null) return { cli, file, text, settings };
  throw new HarnessError("failed", `Runner ${runner} needs the Dev Containers CLI, which is not on the PATH.`, [
    "Install it: npm install -g @devcontainers/cli",
  ]);
}

/** The CLI puts any variable that the file names into build arguments, so it is given none of those that it can spare. */
function toolVariables(env: Env, text: string): Env {
  const isNamed = (name: string): boolean => !["PATH", "HOME"].includes(name) && text.includes(`nv:${name}`);
  return Object.fromEntries(Object.entries(env).filter(([name]) => TOOL_VARIABLE.test(name) && !isNamed(name)));
}

async function build(context: Context, { cli, file, text }: Devcontainer, engine: Engine, name: string): Promise<void> {
  const hasLockFile = ["devcontainer-lock.json", ".devcontainer-lock.json"].some((lock) =>
    exists(join(dirname(file), lock)),
  );
  const argv = [
    ...[cli, "build", "--workspace-folder", context.layout.base, "--config", file],
    ...["--docker-path", engine.program, "--image-name", name],
    // Otherwise it would write one into the developer's checkout.
    hasLockFile ? "--frozen-lockfile" : "--no-lockfile",
  ];
  context.notify({ level: "progress", message: `Building the image of ${file}` });
  const { status, stdout, stderr } = await capture({ argv, cwd: "/", env: toolVariables(context.env, text) });
  if (status === 0) return;
  const lines = `${stderr}${stdout}`.split("\n").filter((line) => line.trim() !== "" && !/^(\[.*\])?\s+at /.test(line));
  throw new HarnessError("failed", `The image of ${file} could not be built:\n${lines.slice(-12).join("\n")}`, [
    `With version 0.87 or later of the CLI, see the whole log: devcontainer build --docker-path ${engine.name}`,
  ]);
}

/**
 * Builds the project's image under this name. The settings are read from the label that the CLI leaves on it, and not
 * by `read-configuration`, which has already put this machine's variables and paths into them.
 */
export async function buildDevcontainer(
  context: Context,
  address: Address,
  engine: Engine,
  name: string,
): Promise<Blueprint> {
  // A container that was removed is made again at the next contact, when the file may have changed.
  requireTrust(await loadConfig(context.layout, context.env), "runners");
  const devcontainer = findDevcontainer(context, address);
  await build(context, devcontainer, engine, name);
  const { Id, Config } = JSON.parse(
    await engine.run("find the new image", ["image", "inspect", name]),
  )[0] as ImageDetails;
  const layers: Metadata[] = [JSON.parse(Config.Labels?.["devcontainer.metadata"] ?? "[]")].flat();
  const { passedOver, ...blueprint } = interpret(layers, devcontainer.settings, Config.Env ?? []);
  if (passedOver.length > 0)
    warnOf(context, { message: `Passed over in ${devcontainer.file}: ${listOf(passedOver, 20)}` });
  return { ...blueprint, image: Id };
}
