import { appendFileSync, createReadStream, writeFileSync } from "node:fs";
import { join } from "node:path";
import { objectFormatOf, writePack } from "../../base/git/clone-on-runner.ts";
import { admit } from "../../base/git/gate.ts";
import type { RawPath } from "../../base/git/run.ts";
import { stageBlobs } from "../../base/git/shared-state.ts";
import { Unsound } from "../../base/git/side.ts";
import type { SharedState } from "../../base/model/runner.ts";
import { bytesInWords } from "../../base/model/text.ts";
import { makeFolder, randomId, readText, removeTree } from "../../base/system/files.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { linksFolder } from "../../core/store/links.ts";
import type { Far } from "./connection.ts";
import { CHUNK_BYTES } from "./protocol.ts";

const LARGEST_PACK_BYTES = 2 * 1024 ** 3;

/** Call under the link's lock, whose next holder clears away what a crash has left. */
async function withScratchFolder<T>({ layout }: Context, far: Far, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = join(linksFolder(layout), `${far.address.id}.transfer`);
  removeTree(folder);
  makeFolder(folder);
  return work(folder).finally(() => removeTree(folder));
}

/** Gives the name by which the far side knows it. */
export async function upload(context: Context, far: Far, file: string): Promise<string> {
  const name = randomId();
  let sent = 0;
  for await (const chunk of createReadStream(file, { highWaterMark: CHUNK_BYTES })) {
    await far.call("put", { name, data: chunk.toString("base64") });
    sent += chunk.length;
    if (sent > CHUNK_BYTES)
      context.notify({ level: "progress", message: `Sending to ${far.address.runner}: ${bytesInWords(sent)}` });
  }
  return name;
}

/** Sends what the clone lacks of these objects. `known` are commits that it is sure to have. */
export async function sendObjects(context: Context, far: Far, wanted: string[], known: string[] = []): Promise<void> {
  const repository = requireRepository(context);
  const objectFormat = await objectFormatOf(repository);
  const theirs = [...new Set([...known, ...(await far.call("tips", { id: far.address.id, objectFormat }))])];
  if (wanted.every((object) => theirs.includes(object))) return;
  await withScratchFolder(context, far, async (folder) => {
    const pack = join(folder, "pack");
    await writePack(repository, pack, wanted, theirs);
    const shallow = readText(join(repository.commonDir, "shallow"))?.match(/\w+/g) ?? [];
    await far.call("unpack", { name: await upload(context, far, pack), shallow });
  });
}

async function download(far: Far, name: string, file: string): Promise<void> {
  writeFileSync(file, "");
  for (let offset = 0; offset <= LARGEST_PACK_BYTES; offset += CHUNK_BYTES) {
    const chunk = Buffer.from(await far.call("take", { name, offset }), "base64");
    appendFileSync(file, chunk);
    if (chunk.length !== CHUNK_BYTES) return;
  }
  throw new Unsound("Its new files come to over 2 GB.");
}

/** Takes the far side's state through the gate. Throws `Unsound` if any of it is refused. */
export function receiveState(
  context: Context,
  far: Far,
  { state, pack }: { state: SharedState; pack: string | null },
  known: string[],
): Promise<void> {
  const repository = requireRepository(context);
  return withScratchFolder(context, far, async (folder) => {
    const file = join(folder, "pack");
    if (pack !== null) await download(far, pack, file);
    const entries = state.merge.stages.map((line) => {
      const [mode = "", id = "", stage = ""] = line.split(/[ \t]/, 3);
      return { mode, id, stage, path: line.slice(line.indexOf("\t") + 1) as RawPath };
    });
    const gate = { into: repository, commonDir: repository.commonDir, known, toleratesOldFlaws: false };
    const refused = await admit(
      { ...gate, quarantine: join(folder, "quarantine") },
      {
        pack: pack === null ? null : file,
        commits: [state.head, state.staged, state.files],
        merging: state.merge.heads,
        objects: stageBlobs(state),
        entries,
      },
    );
    if (refused.size > 0) throw new Unsound("Its index has entries that `git fsck` would refuse.");
  });
}
