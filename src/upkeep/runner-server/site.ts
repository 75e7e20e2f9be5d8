import { join } from "node:path";
import type { Notice } from "../../base/model/event.ts";
import type { Env } from "../../base/model/session.ts";
import { exists } from "../../base/system/files.ts";
import type { Context } from "../../core/context/context.ts";
import { findRecord } from "../../core/store/records.ts";
import { slurm } from "../../runners/far/slurm.ts";

/** What the entry point hands down. */
export interface Host {
  env: Env;
  openContext(folder: string, env: Env, notify: (notice: Notice) => void): Promise<Context>;
}

/** One repository on a runner. Its clone stands where the developer's checkout does on their machine. */
export interface Site {
  clone: string;
  /** For files on their way, which go when this process does. */
  transfers: string;
  slurm: string[] | null;
  env: Env;
  /** Call only once the clone is there. */
  open(): Promise<Context>;
}

/** Written last, so that a clone which a crash left half made is made again. */
export const cloneMark = ({ clone }: Site): string => join(clone, ".git/gz-ia/is-clone");

/** Null where no session has made the clone. */
export const openIfMade = async (site: Site): Promise<Context | null> => (exists(cloneMark(site)) ? site.open() : null);

export async function findSessionAt(site: Site, id: string) {
  const context = await openIfMade(site);
  const record = context && findRecord(context.layout, id)?.record;
  return context && record?.start ? { context, record } : null;
}

export const schedulerFor = (site: Pick<Site, "slurm" | "env">) => site.slurm && slurm(site.slurm, site.env);
