import type { Launch } from "../../base/model/launch.ts";
import type { Address } from "../../base/model/runner.ts";
import type { Context } from "../../core/context/context.ts";

export type { Address };

/** All that differs between the far runners: how to get a pipe there. Its errors name the runner and the remedy. */
export interface Place {
  /** Where gz-ia keeps its files there, unless the runner's `folder` says. `~` is the home folder there. */
  readonly folder: string;
  /** Refuses what can be seen not to work without making anything. */
  probe(context: Context, address: Address): Promise<void>;
  /** Makes or starts what `launch` enters. Safe to repeat, also from two processes at once. */
  open?(context: Context, address: Address, patienceMs: number): Promise<Opened>;
  /** A process here that runs `argv` there, with its streams and its exit status. */
  launch(context: Context, address: Address, argv: string[], terminal: boolean): Launch;
  /** Frees what `open` made for this session, apart from its files if those are to be kept. Safe to repeat. */
  close?(context: Context, address: Address, keepsFiles?: boolean): Promise<void>;
  /** Also frees what the repository's sessions share. For `uninstall`. */
  erase?(context: Context, address: Address): Promise<void>;
}

export interface Opened {
  /** A shell command that readies a new checkout, for a project with no `setup` of its own. */
  setup?: string;
}
