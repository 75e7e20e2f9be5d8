import { createHash } from "node:crypto";
import { resolve } from "node:path";
import { HarnessError } from "../../../base/model/error.ts";
import { removeTree } from "../../../base/system/files.ts";
import { withLock } from "../../../base/system/lock.ts";
import type { Context } from "../../../core/context/context.ts";
import { lockFile } from "../../../core/store/layout.ts";
import type { Address, Opened, Place } from "../place.ts";
import { recipeOf } from "./built-in.ts";
import { buildDevcontainer, findDevcontainer } from "./devcontainer.ts";
import type { Blueprint } from "./devcontainer-metadata.ts";
import { Engine } from "./engine.ts";

/** Any user may write here, and a new volume takes the mode of the folder that it covers. */
const MOUNT_POINT = "/var/tmp";

/**
 * The container's first process. A waiting shell reaps orphans, and unlike `--init` needs no program of the host's.
 * It outlasts an agent's `pkill sleep`, and ends if the image has no `sleep`.
 */
const IDLE = 'trap "exit 0" TERM; while :; do sleep 86400 & wait $!; [ $? != 127 ] || exit 127; done';

const UNTYPED_KEYS = "ctrl-^,ctrl-@,ctrl-^,ctrl-@";

/** What an engine mounts into any container. */
const USUAL_MOUNT =
  /^\/($|(proc|sys|dev|run\/secrets)(\/|$)|run\/(\.containerenv|podman-init)$|(usr\/)?s?bin\/docker-init$|etc\/(hosts|hostname|resolv\.conf|passwd|group|localtime)$)/;

/** The part of `container inspect` on which Docker and Podman agree. */
interface Details {
  State: { Status: string };
  Config: { Labels: Record<string, string | undefined> };
  HostConfig: { Memory: number; Cgroups?: string };
  Mounts: { Type: string; Destination: string }[];
}

/** Names what a repository's sessions on one runner share. The digest is there since a runner's name is any text. */
function ownerOf({ repository, runner }: Address): string {
  return `gz-ia-${repository}-${createHash("sha256").update(runner).digest("hex").slice(0, 8)}`.toLowerCase();
}

const containerOf = (address: Address): string => `${ownerOf(address)}-${address.id}`;

/** In a volume that they shared, sessions could read and change each other's files. */
const volumeOf = containerOf;

const openingLock = ({ layout }: Context, { id }: Address): string => lockFile(layout, `${id}.container`);

function checkSettings({ runner, settings: { folder }, network }: Address): void {
  if (Array.isArray(network)) {
    throw new HarnessError("usage", `Runner ${runner} is a container, which cannot be held to a list of hosts.`, [
      "Give --network none, open or host.",
    ]);
  }
  if (folder !== undefined && !/^\/[^:]+$/.test(folder)) {
    throw new HarnessError("bad-config", `The folder of runner ${runner} cannot hold a volume: ${folder}`, [
      `In [runners.${runner}], give an absolute path without a colon, or leave folder out.`,
    ]);
  }
}

async function blueprintFor(context: Context, address: Address, engine: Engine): Promise<Blueprint> {
  const { image } = address.settings;
  if (image === undefined) return buildDevcontainer(context, address, engine, ownerOf(address));
  const isMissing =
    (await engine.runIfPresent(`look up the image ${image}`, ["image", "inspect", "--", image])) === null;
  const recipe = recipeOf(image);
  if (isMissing && recipe !== null) {
    context.notify({ level: "info", message: `Building ${image}. This takes some minutes, once.` });
    await engine.build(image, recipe);
  } else if (isMissing) {
    context.notify({ level: "progress", message: `Pulling ${image}` });
    await engine.run(
      `pull the image ${image}`,
      ["pull", "--quiet", "--", image],
      [
        `Check image in [runners.${address.runner}]. Podman may need its registry too, as in docker.io/library/node:22.`,
      ],
    );
  }
  return { image, env: {} };
}

async function create(context: Context, address: Address, engine: Engine): Promise<void> {
  const { memory, folder = MOUNT_POINT } = address.settings;
  const { image, user, env, setup = "" } = await blueprintFor(context, address, engine);
  const options = [
    `--name=${containerOf(address)}`,
    `--label=gz-ia.owner=${ownerOf(address)}`,
    `--label=gz-ia.network=${address.network}`,
    `--label=gz-ia.setup=${setup}`,
    `--volume=${volumeOf(address)}:${folder}`,
    "--security-opt=no-new-privileges",
    "--entrypoint=sh",
    "--stop-signal=SIGTERM",
    "--no-healthcheck",
    ...((await engine.isPodman()) ? ["--http-proxy=false", "--env-host=false"] : []),
    ...(address.network === "open" ? [] : [`--network=${address.network}`]),
    // The second is the limit of memory and swap together.
    ...(memory === undefined ? [] : [`--memory=${memory}`, `--memory-swap=${memory}`]),
    ...(user === undefined ? [] : [`--user=${user}`]),
    ...Object.entries(env).map(([name, value]) => `--env=${name}=${value}`),
  ];
  await engine.run(
    "make a container",
    ["create", ...options, "--", image, "-c", IDLE],
    [`Check the values in [runners.${address.runner}].`],
  );
}

/** An engine drops a limit that it cannot enforce, so look at what it made. */
function faultIn({ Config, HostConfig }: Details, address: Address, engine: Engine): HarnessError | null {
  const { runner, settings, network } = address;
  const refusal = (fault: string, remedy: string): HarnessError =>
    new HarnessError("refused", `Runner ${runner}: ${fault}`, [remedy]);
  if (settings.memory !== undefined && (!HostConfig.Memory || HostConfig.Cgroups === "disabled")) {
    return refusal(
      `${engine.name} cannot enforce a memory limit here. Without root, that takes cgroups v2.`,
      `Leave memory out of [runners.${runner}], and give --max-memory to the run.`,
    );
  }
  const madeWith = Config.Labels["gz-ia.network"];
  if (madeWith === network) return null;
  return refusal(`this session's container was made with network ${madeWith}.`, "Start a new session for another.");
}

const needsShell = ({ runner }: Address): string[] => [`The image of runner ${runner} needs sh, sleep, git and Node.`];

async function start(address: Address, engine: Engine, status: string): Promise<void> {
  const name = containerOf(address);
  await engine.run("start the container", [status === "paused" ? "unpause" : "start", name], needsShell(address));
  const { folder } = address.settings;
  // Docker gives a volume at a folder that the image lacks to root alone.
  if (folder !== undefined)
    await engine.run(`open ${folder} to the image's user`, ["exec", "--user=0", name, "chmod", "1777", folder]);
}

async function remove(engine: Engine, name: string): Promise<void> {
  // `--volumes` takes only those that the image asked for, and no named one.
  await engine.runIfPresent("remove a container", ["rm", "--force", "--volumes", name]);
}

async function removeVolume(engine: Engine, name: string): Promise<void> {
  await engine.runIfPresent("remove a volume", ["volume", "rm", name]);
}

/** Looks from inside, since `inspect` leaves out what Podman's containers.conf has mounted. */
async function refuseOtherMounts(address: Address, engine: Engine, { Mounts }: Details): Promise<void> {
  const name = containerOf(address);
  const script = 'while read -r line; do printf "%s\\n" "$line"; done </proc/self/mounts';
  const table = await engine.run("look into the container", ["exec", name, "sh", "-c", script], needsShell(address));
  const volumes = Mounts.filter(({ Type }) => Type === "volume").map(({ Destination }) => resolve(Destination));
  for (const [, escaped = ""] of table.split("\n").map((line) => line.split(" "))) {
    const point = escaped.replaceAll("\\040", " ");
    if (USUAL_MOUNT.test(point) || volumes.includes(point)) continue;
    throw new HarnessError("refused", `Runner ${address.runner}: ${engine.name} mounts ${point} into its containers.`, [
      "Take that out of its settings, such as volumes in Podman's containers.conf.",
    ]);
  }
}

async function open(context: Context, address: Address, patienceMs: number): Promise<Opened> {
  checkSettings(address);
  const engine = new Engine(context, address);
  const name = containerOf(address);
  let details = await engine.inspectContainer<Details>(name, patienceMs);
  if (details === null) {
    // One at a time, so that a burst of sessions pulls or builds the image once.
    await withLock(lockFile(context.layout, ownerOf(address)), () => create(context, address, engine));
    details = JSON.parse(await engine.run("look up the new container", ["container", "inspect", name]))[0] as Details;
  }
  const { Status } = details.State;
  const isNew = Status === "created";
  try {
    const fault = faultIn(details, address, engine);
    if (fault) throw fault;
    if (Status !== "running") await start(address, engine, Status);
    if (isNew) await refuseOtherMounts(address, engine, details);
  } catch (error) {
    // It holds nothing yet, and must not pass for one that has been looked at.
    if (isNew) await remove(engine, name);
    throw error;
  }
  const setup = details.Config.Labels["gz-ia.setup"];
  return setup ? { setup } : {};
}

/** A container for each session, which lives as long as the session. Nothing of this machine is mounted into it. */
export const container: Place = {
  folder: `${MOUNT_POINT}/gz-ia`,

  async probe(context, address) {
    checkSettings(address);
    new Engine(context, address);
    if (address.settings.image === undefined) findDevcontainer(context, address);
  },

  open: (context, address, patienceMs) =>
    withLock(openingLock(context, address), () => open(context, address, patienceMs)),

  launch(context, address, argv, terminal) {
    const engine = new Engine(context, address);
    // Podman looks for its keys that detach even in a pipe. Docker takes none to mean its own, which begin with Ctrl-P.
    const keys = terminal && engine.name !== "podman" ? UNTYPED_KEYS : "";
    return engine.launch(["exec", terminal ? "-it" : "-i", `--detach-keys=${keys}`, containerOf(address), ...argv]);
  },

  async close(context, address, keepsFiles) {
    const engine = new Engine(context, address);
    await remove(engine, containerOf(address));
    if (!keepsFiles) await removeVolume(engine, volumeOf(address));
    removeTree(openingLock(context, address));
  },

  async erase(context, address) {
    const engine = new Engine(context, address);
    const filter = `--filter=label=gz-ia.owner=${ownerOf(address)}`;
    const left = await engine.run("list its containers", ["ps", "--all", "--quiet", filter]);
    for (const name of left.split("\n").filter(Boolean)) await remove(engine, name);
    const volumes = await engine.run("list its volumes", ["volume", "ls", "--quiet"]);
    for (const name of volumes.split("\n"))
      if (name.startsWith(`${ownerOf(address)}-`)) await removeVolume(engine, name);
    await engine.runIfPresent("remove the image that it built", ["image", "rm", ownerOf(address)]);
  },
};
