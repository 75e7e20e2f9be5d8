import type { CheckOptions, CheckOutcome } from "./check.ts";
import type { Comment, NewComment } from "./comment.ts";
import type { FileDiff, FileDiffOptions, ReviewMarks } from "./diff.ts";
import type { Notice, SessionEvent } from "./event.ts";
import type { Operation, Reversal, UndoOptions } from "./history.ts";
import type { DropOptions, DropResult, GetOptions, GetResult, PassingOptions, SyncResult } from "./integration.ts";
import type { Preview, PreviewOptions, PreviewTarget } from "./preview.ts";
import type { PublishedTrain, PublishOptions, PublishPassingOptions, PublishResult } from "./publish.ts";
import type { Checkpoint, Comparison, ConflictReport, DiffOptions, ReadOptions, Review } from "./review.ts";
import type { DeletedSession, Env, Session } from "./session.ts";
import type {
  AgentOptions,
  Corrections,
  LaunchOptions,
  ResumeOptions,
  RunOptions,
  RunResult,
  SessionOptions,
  TaskOptions,
  WaitOptions,
} from "./start.ts";
import type { ListOptions, TaskPlan } from "./task-list.ts";
import type { Train, TrainOptions } from "./train.ts";
import type { Finding, InitOptions, ProjectSetUp, PruneAction, PruneOptions, TrustRequest, Warmed } from "./upkeep.ts";
import type { WebOptions, WebServer } from "./web.ts";

export interface HarnessOptions {
  /** Any folder of the repository. Default: the current one. */
  dir?: string;
  /** Default: this process's. */
  env?: Env;
  onNotice?: (notice: Notice) => void;
}

/** The sessions of one base checkout. `id` is an id, a unique prefix of one, or a name. Failures are `HarnessError`s. */
export interface Harness {
  /** The base checkout. */
  readonly root: string;

  create(options?: SessionOptions): Promise<Session>;
  run(options: RunOptions): Promise<RunResult>;
  agent(options: AgentOptions): Promise<RunResult>;
  exec(id: string, command: string[], options?: LaunchOptions): Promise<RunResult>;
  resume(id: string, options?: ResumeOptions): Promise<RunResult>;
  /** Queues a session for each task in a Markdown file or a folder of them, and returns. */
  runTasks(path: string, options?: TaskOptions): Promise<Session[]>;
  /** What `runTasks` would start, and what it would pass over. Changes nothing. */
  planTasks(path: string, options?: ListOptions): Promise<TaskPlan>;
  /** That many attempts at one task, a session each. */
  runMany(count: number, options: AgentOptions | RunOptions): Promise<RunResult[]>;
  /** Goes on, in the background, with every session that was interrupted or is held for a login, and gives those. */
  resumeAll(options?: Corrections): Promise<Session[]>;
  /** Blocks until nothing is queued, paused or working, and gives every session. */
  waitAll(options?: Omit<WaitOptions, "any">): Promise<Session[]>;

  /** Oldest first. `changes: false` runs no git in the worktrees and leaves `change` out, so it is cheap to poll. */
  list(options?: { changes?: boolean }): Promise<Session[]>;
  show(id: string): Promise<Session>;
  path(id: string): Promise<string>;
  /** With `follow`, goes on until nothing runs in the session. */
  events(id: string, options?: { follow?: boolean }): AsyncIterable<SessionEvent>;
  /** What headless and background runs printed. */
  output(id: string, options?: { follow?: boolean }): AsyncIterable<Uint8Array>;
  wait(ids: string[], options?: WaitOptions): Promise<Session[]>;
  /** Hands this process's terminal to a background chat, until the user detaches. */
  attach(id: string): Promise<void>;
  /** Types into a background chat, or resumes a finished agent in the background. */
  send(id: string, text: string): Promise<Session>;
  /** For a session's agent: once its turn ends, the session waits for the answer. Gives what to do meanwhile. */
  ask(text: string): Promise<string>;
  kill(id: string): Promise<Session>;
  /** Stops these sessions or, with none named, all that run or wait for their turn. */
  killAll(ids?: string[]): Promise<Session[]>;

  /** Git's own bytes, streamed. */
  diff(id: string, options?: DiffOptions): AsyncIterable<Uint8Array>;
  read(id: string, options?: ReadOptions): Promise<Review>;
  /** Oldest first, each where its lines are now, or in `snapshot`. */
  comments(id: string, options?: { snapshot?: string }): Promise<Comment[]>;
  comment(id: string, comment: NewComment): Promise<Comment>;
  /** `comment` is a comment's id, or a prefix of it. The developer's reply opens the comment again. */
  reply(id: string, comment: string, text: string): Promise<Comment>;
  /** Changes your own comment, or your reply with that index, which is then sent again. Null deletes it. */
  editComment(id: string, comment: string, text: string | null, options?: { reply?: number }): Promise<void>;
  resolve(id: string, comment: string): Promise<Comment>;
  /** Like `send`, with all open comments and the code around each after the text. */
  sendComments(id: string, text?: string): Promise<Session>;
  /** The diff between two snapshots or commits, as files, hunks and lines. */
  fileDiffs(id: string, options: FileDiffOptions): Promise<FileDiff[]>;
  /** One side of a file, by its `oldId` or `newId`, as git stores it. Up to 8 MB. */
  fileContent(blob: string): Promise<Uint8Array>;
  /** What the session's last check printed. `show` says whether the files have changed since. */
  lastCheck(id: string): Promise<{ output: string; failure: string | null } | null>;
  reviewMarks(id: string): Promise<ReviewMarks>;
  /** `version` is the file's `newMode`, a space and its `newId`. Null takes the mark off. */
  markViewed(id: string, path: string, version: string | null): Promise<void>;
  /** Serves the review page on 127.0.0.1, until it is closed. */
  web(options?: WebOptions): Promise<WebServer>;
  /** Starts the app, and resolves once it answers. It runs until it is closed. */
  preview(target: PreviewTarget, options?: PreviewOptions): Promise<Preview>;
  /** Brings in the pull request's review comments and failed checks, and gives all the session's comments. */
  fetchComments(id: string): Promise<Comment[]>;
  /** Pushes the session's work as a branch, and opens or updates its pull request. */
  publish(id: string, options?: PublishOptions): Promise<PublishResult>;
  /** Publishes what `getPassing` would land. A session that cannot be published is skipped, and does not throw. */
  publishPassing(options?: PublishPassingOptions): Promise<PublishedTrain>;
  conflicts(): Promise<ConflictReport>;
  /** Checks each session's merged result, and records it. A check that fails is a result, and does not throw. */
  check(ids: string | string[], options?: CheckOptions): Promise<CheckOutcome[]>;
  compare(ids: string[]): Promise<Comparison>;
  /** One id throws when it cannot be integrated. Among several, such a one is skipped and reported. */
  get(ids: string | string[], options?: GetOptions): Promise<GetResult>;
  /** Merges sessions on top of the branch in scratch commits, checks the whole, and has clashes repaired. */
  train(options?: TrainOptions): Promise<Train>;
  /** Lands the train, after building whatever is out of date. It starts no agent. */
  getPassing(options?: PassingOptions): Promise<GetResult>;
  /** Takes these paths' changes out of the session, after a checkpoint. */
  drop(id: string, paths: string[], options?: DropOptions): Promise<DropResult>;
  sync(id: string, options?: { resolve?: boolean } & Pick<LaunchOptions, "stdio">): Promise<SyncResult>;

  checkpoints(id: string): Promise<Checkpoint[]>;
  /** Gives the checkpoint taken just before, which takes the rewind back. */
  rewind(id: string, checkpoint: string | number): Promise<Checkpoint>;
  delete(ids: string | string[]): Promise<DeletedSession[]>;
  listDeleted(): Promise<DeletedSession[]>;
  restore(id: string): Promise<Session>;
  /** Newest first; with `id`, only those that concern that session. */
  history(id?: string): Promise<Operation[]>;
  undo(options?: UndoOptions): Promise<Reversal>;
  /** Takes back the last undo. */
  redo(options?: Pick<UndoOptions, "dryRun">): Promise<Reversal>;
  prune(options?: PruneOptions): Promise<PruneAction[]>;

  doctor(options?: { fix?: boolean }): Promise<Finding[]>;
  /** Approves the project's config, unless `confirm` says no. */
  trust(confirm?: (request: TrustRequest) => Promise<boolean>): Promise<TrustRequest>;
  /** Finds this project's provider and check, tries the check, and writes both into its config. */
  init(options?: InitOptions): Promise<ProjectSetUp>;
  /** Builds this many spares, and waits for them. */
  warm(options?: { count?: number }): Promise<Warmed>;
  uninstall(options?: { force?: boolean }): Promise<void>;
}
