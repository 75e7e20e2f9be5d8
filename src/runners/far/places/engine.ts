import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { HarnessError, type Hint, hint, OutOfReach } from "../../../base/model/error.ts";
import type { Launch } from "../../../base/model/launch.ts";
import type { Env } from "../../../base/model/session.ts";
import { withTemporaryFolder } from "../../../base/system/files.ts";
import { capture, findProgram } from "../../../base/system/spawn.ts";
import type { Context } from "../../../core/context/context.ts";
import type { Address } from "../place.ts";

/** Podman comes first, since `docker` is often only another name for it. */
const ENGINES = ["podman", "docker"];

export const INSTALL_ENGINE = "Install Docker Desktop, OrbStack, Colima or Podman, and start it.";

const MISSING = /no such (container|image|object|volume)|image not known/i;

export const installedEngine = (env: Env): string | undefined => ENGINES.find((name) => findProgram(name, env));

/** The command line of Docker or Podman, with failures that name the runner. */
export class Engine {
  readonly program: string;
  readonly name: string;
  private readonly runner: string;
  private readonly env: Env;

  constructor({ env }: Context, { runner, settings }: Address) {
    const names = settings.engine === undefined ? ENGINES : [settings.engine];
    const [program] = names.flatMap((name) => findProgram(name, env) ?? []);
    if (program === undefined) {
      throw new HarnessError("failed", `Runner ${runner} needs ${names.join(" or ")}, which is not on the PATH.`, [
        settings.engine === undefined ? INSTALL_ENGINE : `Install it, or change engine in [runners.${runner}].`,
      ]);
    }
    this.program = program;
    this.name = basename(program);
    this.runner = runner;
    this.env = env;
  }

  launch(args: string[]): Launch {
    return { argv: [this.program, ...args], cwd: "/", env: this.env };
  }

  /** Gives what it prints. `purpose` completes "could not …". */
  async run(purpose: string, args: string[], hints?: Hint[]): Promise<string> {
    const { status, stdout, stderr } = await capture(this.launch(args));
    if (status !== 0) throw this.failure(purpose, stderr || `exit status ${status}`, hints);
    return stdout.toString().trim();
  }

  /** Null if what `args` name does not exist. */
  async runIfPresent(purpose: string, args: string[]): Promise<string | null> {
    const { status, stdout, stderr } = await capture(this.launch(args));
    if (status === 0) return stdout.toString().trim();
    if (MISSING.test(stderr)) return null;
    throw this.failure(purpose, stderr || `exit status ${status}`);
  }

  /** The build is given no file but its recipe. */
  async build(image: string, recipe: string): Promise<void> {
    await withTemporaryFolder((folder) => {
      writeFileSync(join(folder, "Dockerfile"), recipe);
      return this.run(`build ${image}`, ["build", "--quiet", `--tag=${image}`, folder]);
    });
  }

  /** Each contact begins with this, so an engine that is stopped or stuck shows here. Null if there is none. */
  async inspectContainer<Details>(name: string, patienceMs: number): Promise<Details | null> {
    let timer: NodeJS.Timeout | undefined;
    const inspecting = capture(this.launch(["container", "inspect", name]), undefined, (child) => {
      timer = setTimeout(() => child.kill("SIGKILL"), patienceMs);
    });
    const { status, signal, stdout, stderr } = await inspecting.finally(() => clearTimeout(timer));
    if (status === 0) return JSON.parse(stdout.toString())[0];
    if (MISSING.test(stderr)) return null;
    if (signal) throw new OutOfReach(this.runner, `${this.name} did not answer in ${patienceMs / 1000} s.`, true);
    throw new OutOfReach(this.runner, `${this.name} says: ${stderr.trim() || `exit status ${status}`}`);
  }

  /** Asks, because of Podman's `docker` script. */
  async isPodman(): Promise<boolean> {
    return this.name === "podman" || /podman/i.test(await this.run("tell its version", ["--version"]));
  }

  private failure(purpose: string, complaint: string, hints?: Hint[]): HarnessError {
    const message = `Runner ${this.runner}: ${this.name} could not ${purpose}: ${complaint.trim()}`;
    return new HarnessError("failed", message, hints ?? [hint("See whether it is running", [this.name, "info"])]);
  }
}
