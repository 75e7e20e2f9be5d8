export { openHarness } from "./api/open-harness.ts";
export type { CheckOptions, CheckOutcome, CheckResult } from "./base/model/check.ts";
export type { Comment, NewComment, Reply } from "./base/model/comment.ts";
export type { DiffHunk, FileDiff, FileDiffOptions, ReviewMarks } from "./base/model/diff.ts";
export { type CommandHint, type ErrorCode, type ErrorReport, HarnessError, type Hint } from "./base/model/error.ts";
export type { Notice, SessionEvent } from "./base/model/event.ts";
export type { Concern, Tests } from "./base/model/evidence.ts";
export type { Harness, HarnessOptions } from "./base/model/harness.ts";
export type { Operation, OperationKind, Reversal, UndoOptions } from "./base/model/history.ts";
export type {
  DropOptions,
  DropResult,
  GetOptions,
  GetOutcome,
  GetResult,
  PassingOptions,
  SyncResult,
} from "./base/model/integration.ts";
export type { Preview, PreviewOptions, PreviewTarget } from "./base/model/preview.ts";
export type {
  PublishedTrain,
  PublishOptions,
  PublishPassingOptions,
  PublishResult,
  PullRequest,
} from "./base/model/publish.ts";
export type {
  Attempt,
  ChangedFile,
  Checkpoint,
  CommitSummary,
  Comparison,
  ConflictReport,
  DiffOptions,
  ReadOptions,
  Repair,
  Review,
} from "./base/model/review.ts";
export type {
  ChangeSummary,
  DeletedSession,
  Need,
  Network,
  Permission,
  Session,
  SessionCheck,
  SessionState,
  StopReason,
  TrainStatus,
  Usage,
} from "./base/model/session.ts";
export type {
  AgentOptions,
  LaunchOptions,
  QueueOptions,
  ResumeOptions,
  RunOptions,
  RunResult,
  RunRules,
  SessionOptions,
  TaskOptions,
  WaitOptions,
} from "./base/model/start.ts";
export type { ListOptions, ListPart, PassedOver, PlannedTask, TaskPlan } from "./base/model/task-list.ts";
export type { Train, TrainOptions, TrainSession } from "./base/model/train.ts";
export type {
  Finding,
  InitOptions,
  ProjectSetUp,
  PruneAction,
  PruneOptions,
  TrustRequest,
  Warmed,
} from "./base/model/upkeep.ts";
export type { WebOptions, WebServer } from "./base/model/web.ts";
