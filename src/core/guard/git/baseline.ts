import * as v from "valibot";
import { emptyTree, hasObject, holdingCommit, isAncestor } from "../../../base/git/commits.ts";
import { readSettings, type Setting, valuesOf } from "../../../base/git/config.ts";
import { despiteGc } from "../../../base/git/connectivity.ts";
import {
  isOurRef,
  listBranchesAndTags,
  listStash,
  type NamedRef,
  readHead,
  updateRefs,
} from "../../../base/git/refs.ts";
import type { Checkout } from "../../../base/git/run.ts";
import { isSecretSetting, withoutUrlCredentials } from "../../../base/git/secrets.ts";
import { checksumOf, shellWord, shortId } from "../../../base/model/text.ts";

const settings = v.array(v.object({ scope: v.string(), origin: v.string(), key: v.string(), value: v.string() }));

export const baselineSchema = v.object({
  refs: v.array(v.object({ name: v.string(), object: v.string(), commit: v.nullable(v.string()) })),
  stash: v.array(v.object({ commit: v.string(), message: v.string() })),
  config: settings,
  /** Missing from what an older version noted. */
  globalConfig: v.optional(settings),
});

/** What hooks cannot protect, as it was when a run began. */
type Baseline = v.InferOutput<typeof baselineSchema>;

export interface Loss {
  what: string;
  /** The command that brings it back. */
  restore: string;
}

/** Keys that gz-ia, `git push -u`, `git submodule init` and git-lfs add by themselves, and that change nothing else. */
const ROUTINE_KEYS =
  /^(branch\..+\.(remote|merge|vscode-merge-base)|submodule\..+\.(url|active)|lfs\.(repositoryformatversion|.+\.(access|locksverify))|extensions\.worktreeconfig)$/;

/** The user's own config has room for any program's token, so only git's plain sections are noted as they are. */
const PLAIN_GLOBAL_KEYS = /^(user|core|init|pull|push|fetch|commit|merge|rebase|diff|color|safe|include(if)?)\./;
const WITHHELD = "(not kept) ";

/** In place of a value that may be a secret, 16 bits that show whether it changes. */
function withheldIfSecret(setting: Setting): Setting {
  const { scope, key, value } = setting;
  const isPlain = !isSecretSetting([key, value]) && (scope !== "global" || PLAIN_GLOBAL_KEYS.test(key));
  if (isPlain || value.startsWith(WITHHELD)) return setting;
  return { ...setting, key: withoutUrlCredentials(key), value: WITHHELD + checksumOf(value).slice(0, 4) };
}

const inScope = (settings: Setting[], scope: string): Setting[] =>
  settings.filter((setting) => setting.scope === scope).map(withheldIfSecret);

async function observe(base: Checkout, settings: Setting[]): Promise<Baseline> {
  const [refs, stash] = await Promise.all([listBranchesAndTags(base), listStash(base)]);
  return {
    refs: refs.filter(({ name }) => !isOurRef(name)),
    stash,
    config: inScope(settings, "local"),
    globalConfig: inScope(settings, "global"),
  };
}

/** `pin` keeps every noted commit from being collected. */
export function noteBaseline(base: Checkout, settings: Setting[], pin: string): Promise<Baseline> {
  return despiteGc(base, async () => {
    const [baseline, head] = await Promise.all([observe(base, settings), readHead(base)]);
    const tree = head?.tree ?? (await emptyTree(base));
    const commits = [...baseline.refs, ...baseline.stash].flatMap(({ commit }) => commit ?? []);
    const holder = await holdingCommit(base, tree, commits, "gz-ia: branches, tags and stash at the start of a run");
    await updateRefs(base, [{ ref: pin, to: holder }], "note the baseline");
    return baseline;
  });
}

export async function lossesSince(base: Checkout, before: Baseline): Promise<Loss[]> {
  const now = await observe(base, await readSettings(base));
  const current = new Map(now.refs.map((ref) => [ref.name, ref]));
  const losses: Loss[] = [];
  for (const ref of before.refs) losses.push(...(await refLoss(base, ref, current.get(ref.name))));
  for (const { commit, message } of before.stash.toReversed()) {
    if (now.stash.some((entry) => entry.commit === commit)) continue;
    losses.push({
      what: `stash entry "${message}" was dropped`,
      restore: `git stash store -m ${shellWord(message)} ${commit}`,
    });
  }
  const globalNow = now.globalConfig ?? [];
  return [
    ...losses,
    ...configChanges([...before.config, ...(before.globalConfig ?? globalNow)], [...now.config, ...globalNow]),
  ];
}

async function refLoss(base: Checkout, before: NamedRef, now: NamedRef | undefined): Promise<Loss[]> {
  if (now?.object === before.object) return [];
  const isBranch = before.name.startsWith("refs/heads/");
  if (now && isBranch && (await isAncestor(base, before.object, now.object))) return [];
  const rewound = now && isBranch && (await isAncestor(base, now.object, before.object));
  const fate = !now ? "deleted" : rewound ? "rewound" : "rewritten";
  // A tag's own object cannot be pinned by a commit; the commit that it named can.
  const object = (await hasObject(base, before.object)) ? before.object : (before.commit ?? before.object);
  const name = `${isBranch ? "branch" : "tag"} ${before.name.replace(/^refs\/\w+\//, "")}`;
  return [
    {
      what: `${name} was ${fate} (it was at ${shortId(object)})`,
      restore: `git update-ref ${shellWord(before.name)} ${object}`,
    },
  ];
}

/** What has changed in the config that all checkouts share: the repository's, and the user's own. */
export function configChanges(before: Setting[], now: Setting[]): Loss[] {
  return [
    ...changesIn("config", inScope(before, "local"), inScope(now, "local")),
    ...changesIn("config --global", inScope(before, "global"), inScope(now, "global")),
  ];
}

function changesIn(config: string, before: Setting[], now: Setting[]): Loss[] {
  return [...new Set([...before, ...now].map(({ key }) => key))].flatMap((key) => {
    const [old, current] = [valuesOf(before, key), valuesOf(now, key)];
    if (old.length === 0) {
      return ROUTINE_KEYS.test(key)
        ? []
        : { what: `${config} ${key} was set`, restore: `git ${config} --unset-all ${shellWord(key)}` };
    }
    if (
      old.every((value, index) => current[index] === value) &&
      (current.length === old.length || ROUTINE_KEYS.test(key))
    )
      return [];
    const commands = old.map(
      (value, index) => `git ${config} ${index ? "--add" : "--replace-all"} ${shellWord(key)} ${shellWord(value)}`,
    );
    const restore = old.some((value) => value.startsWith(WITHHELD))
      ? `git ${config} --edit  # gz-ia keeps no copy of a value that may be a secret`
      : commands.join(" && ");
    return { what: `${config} ${key} was ${current.length ? "changed" : "removed"}`, restore };
  });
}
