import { toHarnessError } from "../base/model/error.ts";
import type { Harness } from "../base/model/harness.ts";
import type { Session } from "../base/model/session.ts";
import { deliverHeldSignal } from "../base/system/signals.ts";
import type { Context } from "../core/context/context.ts";
import { findSessionPath } from "../core/context/lookup.ts";
import { recoverAbandoned } from "../upkeep/recovery/abandoned.ts";
import { sweepIfDue } from "../upkeep/schedule.ts";

/** Workflows load on first use, so that a command pays only for its own. */
export function harnessFor(context: Context): Harness {
  /** Every call begins by finishing whatever a killed process left. */
  const ready = async <Module>(module: Promise<Module>): Promise<Module> => {
    await recoverAbandoned(context);
    return module;
  };
  const call = async <Module, T>(module: Promise<Module>, use: (loaded: Module) => T | Promise<T>): Promise<T> => {
    try {
      return await use(await ready(module));
    } catch (error) {
      throw toHarnessError(error);
    } finally {
      deliverHeldSignal();
    }
  };
  const everyday: typeof call = (module, use) =>
    call(module, async (loaded) => {
      const result = await use(loaded);
      sweepIfDue(context);
      return result;
    });
  async function* stream<Module, T>(
    module: Promise<Module>,
    use: (loaded: Module) => AsyncIterable<T>,
  ): AsyncGenerator<T> {
    try {
      yield* use(await ready(module));
    } catch (error) {
      throw toHarnessError(error);
    }
  }

  return {
    root: context.layout.base,
    create: (options = {}) => everyday(import("../run/queue/origin.ts"), (m) => m.createWithOrigin(context, options)),
    run: (options) => everyday(import("../run/queue/start.ts"), (m) => m.startSession(context, options)),
    exec: (id, command, options = {}) =>
      call(import("../run/supervisor/command.ts"), (m) => m.execCommand(context, id, command, options)),
    agent: (options) => everyday(import("../run/queue/start.ts"), (m) => m.startSession(context, options)),
    resume: (id, options = {}) => call(import("../run/queue/resume.ts"), (m) => m.resumeSession(context, id, options)),
    runTasks: (path, options = {}) =>
      everyday(import("../run/queue/batch.ts"), (m) => m.runTasks(context, path, options)),
    planTasks: (path, options = {}) =>
      call(import("../run/queue/batch.ts"), (m) => m.planTasks(context, path, options)),
    runMany: (count, options) => everyday(import("../run/queue/batch.ts"), (m) => m.runMany(context, count, options)),
    resumeAll: (options = {}) => call(import("../run/queue/resume.ts"), (m) => m.resumeAll(context, options)),
    waitAll: (options = {}) => call(import("../run/queue/wait.ts"), (m) => m.waitForAll(context, options)),
    attach: (id) => call(import("../run/messages/terminal.ts"), (m) => m.attachSession(context, id)),
    send: (id, text) => call(import("../run/messages/terminal.ts"), (m) => m.sendToSession(context, id, text)),
    ask: (text) => import("../core/context/question.ts").then((m) => m.askDeveloper(context, text)),
    kill: (id) =>
      call(import("../run/supervisor/kill.ts"), async (m) => (await m.killSessions(context, [id]))[0] as Session),
    killAll: (ids) => call(import("../run/supervisor/kill.ts"), (m) => m.killSessions(context, ids)),

    // The cheap list only looks up names, for a completion or a dry run, and those must remove nothing.
    list: ({ changes = true } = {}) =>
      (changes ? everyday : call)(import("../land/review/list.ts"), (m) => m.listSessions(context, changes)),
    show: (id) => call(import("../land/review/list.ts"), (m) => m.showSession(context, id)),
    path: async (id) => findSessionPath(context, id),
    events: (id, { follow = false } = {}) =>
      stream(import("../land/review/follow.ts"), (m) => m.sessionEvents(context, id, follow)),
    output: (id, { follow = false } = {}) =>
      stream(import("../land/review/follow.ts"), (m) => m.sessionOutput(context, id, follow)),
    wait: (ids, options = {}) =>
      call(import("../land/review/follow.ts"), (m) => m.waitForSessions(context, ids, options)),

    diff: (id, options = {}) => stream(import("../land/review/read.ts"), (m) => m.diffSession(context, id, options)),
    read: (id, options = {}) => call(import("../land/review/read.ts"), (m) => m.readSession(context, id, options)),
    comments: (id, { snapshot } = {}) =>
      call(import("../land/review/comments/list.ts"), (m) => m.listComments(context, id, snapshot)),
    comment: (id, comment) =>
      call(import("../land/review/comments/write.ts"), (m) => m.addComment(context, id, comment)),
    reply: (id, comment, text) =>
      call(import("../land/review/comments/write.ts"), (m) => m.replyToComment(context, id, comment, text)),
    editComment: (id, comment, text, { reply } = {}) =>
      call(import("../land/review/comments/write.ts"), (m) => m.editComment(context, id, comment, text, reply)),
    resolve: (id, comment) =>
      call(import("../land/review/comments/write.ts"), (m) => m.resolveComment(context, id, comment)),
    sendComments: (id, text) =>
      call(import("../run/messages/send-comments.ts"), (m) => m.sendComments(context, id, text)),
    fileDiffs: (id, options) => call(import("../land/review/file-diffs.ts"), (m) => m.fileDiffs(context, id, options)),
    lastCheck: (id) => call(import("../land/review/last-check.ts"), (m) => m.lastCheck(context, id)),
    fileContent: (blob) => call(import("../land/review/file-diffs.ts"), (m) => m.fileContent(context, blob)),
    reviewMarks: (id) => call(import("../land/review/marks.ts"), (m) => m.reviewMarks(context, id)),
    markViewed: (id, path, version) =>
      call(import("../land/review/marks.ts"), (m) => m.markViewed(context, id, path, version)),
    web: (options = {}) => call(import("./web.ts"), (m) => m.startWeb(context, harnessFor, options)),
    check: (ids, options = {}) =>
      call(import("../land/integrate/check-sessions.ts"), (m) => m.checkSessions(context, ids, options)),
    compare: (ids) => call(import("../land/review/compare.ts"), (m) => m.compareSessions(context, ids)),
    fetchComments: (id) => call(import("../land/publish/feedback.ts"), (m) => m.fetchComments(context, id)),
    publish: (id, options = {}) =>
      call(import("../land/publish/publish.ts"), (m) => m.publishSession(context, id, options)),
    publishPassing: (options = {}) =>
      call(import("../land/publish/passing.ts"), (m) => m.publishPassing(context, options)),
    conflicts: () => call(import("../land/review/conflicts.ts"), (m) => m.findConflicts(context)),
    get: (ids, options = {}) => call(import("../land/integrate/get.ts"), (m) => m.getSessions(context, ids, options)),
    train: (options = {}) => call(import("../run/train/train.ts"), (m) => m.train(context, options)),
    preview: (target, options = {}) =>
      call(import("../run/preview/preview.ts"), (m) => m.startPreview(context, target, options)),
    getPassing: (options = {}) => call(import("../land/train/land.ts"), (m) => m.getPassing(context, options)),
    drop: (id, paths, options = {}) =>
      call(import("../session/manage/drop.ts"), (m) => m.dropChanges(context, id, paths, options)),
    sync: (id, options = {}) => call(import("../run/messages/sync.ts"), (m) => m.sync(context, id, options)),

    checkpoints: (id) => call(import("../session/manage/rewind.ts"), (m) => m.listCheckpoints(context, id)),
    rewind: (id, checkpoint) =>
      call(import("../session/manage/rewind.ts"), (m) => m.rewindSession(context, id, String(checkpoint))),
    delete: (ids) => call(import("../session/manage/remove/delete.ts"), (m) => m.deleteSessions(context, ids)),
    listDeleted: () => call(import("../land/review/list.ts"), (m) => m.listDeleted(context)),
    restore: (id) => call(import("../session/manage/remove/restore.ts"), (m) => m.restoreSession(context, id)),
    history: (id) => call(import("../land/history/list.ts"), (m) => m.listOperations(context, id)),
    undo: (options = {}) => call(import("../land/history/undo.ts"), (m) => m.undo(context, options)),
    redo: (options = {}) => call(import("../land/history/undo.ts"), (m) => m.redo(context, options)),
    prune: (options = {}) => call(import("../upkeep/sweep.ts"), (m) => m.prune(context, options)),

    doctor: ({ fix = false } = {}) => call(import("../upkeep/doctor/doctor.ts"), (m) => m.diagnose(context, fix)),
    trust: (confirm) => call(import("../upkeep/trust.ts"), (m) => m.trustProject(context, confirm)),
    init: (options = {}) => call(import("../upkeep/init/init.ts"), (m) => m.initProject(context, options)),
    warm: (options = {}) => call(import("../session/provision/pool/pool.ts"), (m) => m.warmSpares(context, options)),
    uninstall: ({ force = false } = {}) => call(import("../upkeep/uninstall.ts"), (m) => m.uninstall(context, force)),
  };
}
