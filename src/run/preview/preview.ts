import { copyLargeFiles } from "../../base/git/large-files.ts";
import { HarnessError, hint, toHarnessError } from "../../base/model/error.ts";
import type { Preview, PreviewOptions, PreviewTarget } from "../../base/model/preview.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { LOCAL_RUNNER } from "../../base/model/runner.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf } from "../../base/model/text.ts";
import { openInBrowser } from "../../base/system/browser.ts";
import { deliverHeldSignal, holdSignals } from "../../base/system/signals.ts";
import { requireHuman } from "../../core/context/caller.ts";
import { type Context, warnOf } from "../../core/context/context.ts";
import { ensureGuard } from "../../core/context/guard.ts";
import { withSessionLock } from "../../core/context/locks.ts";
import { findSession } from "../../core/context/lookup.ts";
import { buildTrain, withTrainLock } from "../../land/train/build.ts";
import { warnOfLeftOut, whyLeftOut } from "../../land/train/describe.ts";
import { installDependencies } from "../../session/check/dependencies.ts";
import { strictestPlace } from "../../session/check/place.ts";
import { withTemporarySession } from "../../session/manage/create/create.ts";
import type { SessionPlan } from "../../session/manage/create/plan.ts";
import { requireWorktree } from "../../session/worktree/inspect.ts";
import { type AppRequest, onRunnerError, runApp } from "./app.ts";

type Request = Omit<AppRequest, "label">;

/** Two names could be made into the same host name, so one that does not fit gets the id too. */
function labelOf({ id, name }: SessionRecord): string {
  if (name === null) return id;
  const fitted = name
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-")
    .slice(0, 50)
    .replace(/^-|-$/g, "");
  return fitted === name && name !== "train" ? name : [fitted, id].filter(Boolean).join("-");
}

/** A preview is not one of the session's runs: the session keeps its state, and can land meanwhile. */
async function previewSession(context: Context, handle: string, request: Request): Promise<number> {
  const record = findSession(context, handle);
  requireWorktree(context, record);
  await withSessionLock(context, record.id, () => ensureGuard(context, record));
  return runApp(context, record, { ...request, label: labelOf(record) });
}

/** It runs as the train's check does: in a temporary session, with no more rights than any of the sessions had. */
async function previewTrain(context: Context, except: string[] | undefined, request: Request): Promise<number> {
  const { cars, tip, clashes, leftOut } = await withTrainLock(context, () => buildTrain(context, { except }));
  for (const one of leftOut) warnOfLeftOut(context, one);
  for (const clash of clashes)
    warnOf(context, { message: `${handleOf(clash.rider.record)} is left out: ${whyLeftOut(clash)}` });
  const records = cars.map(({ rider }) => rider.record);
  if (records.length === 0)
    throw new HarnessError("failed", "No session would land.", [hint("See how they stand", ["gz-ia", "list"])]);
  const { runner, sandboxed, network } = strictestPlace(records);
  if (runner) throw onRunnerError(runner.name);
  context.notify({ level: "info", message: `This preview holds ${listOf(records.map(handleOf))}.` });

  let prelude: string[] = [];
  const beforeSetup = async ({ record, config }: SessionPlan): Promise<void> => {
    for (const { rider } of cars) copyLargeFiles(rider.checkout, rider.snapshot.standIns, record.path);
    prelude = await installDependencies(context, record, config, request.halt);
  };
  const use = ({ record }: SessionPlan): Promise<number> =>
    runApp(context, record, { ...request, label: "train", prelude });
  const session = { base: tip.commit, parent: null, on: LOCAL_RUNNER, sandbox: sandboxed, network };
  return withTemporarySession(context, session, use, { beforeSetup, needsServices: true });
}

/** Resolves once the app answers. A signal that would end this process first stops the app. */
export function startPreview(context: Context, target: PreviewTarget, options: PreviewOptions): Promise<Preview> {
  requireHuman(context, "preview");
  const closing = new AbortController();
  const releaseSignals = holdSignals(() => closing.abort());
  return new Promise((resolve, reject) => {
    let isReady = false;
    const close = async (): Promise<void> => {
      closing.abort();
      await ended;
    };
    const onReady = (url: string): void => {
      isReady = true;
      if (options.open) openInBrowser(url, context.env);
      resolve({ url, ended, close });
    };
    const request = { command: options.command?.length ? options.command : undefined, halt: closing.signal, onReady };
    const running =
      typeof target === "string"
        ? previewSession(context, target, request)
        : previewTrain(context, target.except, request);
    const ended: Promise<number> = running
      .catch((error) => {
        if (isReady) warnOf(context, toHarnessError(error));
        else reject(error);
        return 1;
      })
      .finally(() => {
        releaseSignals();
        deliverHeldSignal();
      });
  });
}
