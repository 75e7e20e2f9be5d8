import * as v from "valibot";
import type { WebSetting } from "../../api/web.ts";
import { HarnessError, packError } from "../../base/model/error.ts";
import type { Notice } from "../../base/model/event.ts";
import type { Call, Means } from "./call.ts";
import { CALLS, type CallName, type CallReply } from "./calls.ts";
import { type Change, UNDONE_AS } from "./changes.ts";
import type { Job, Outcome } from "./jobs.ts";
import type { Live } from "./live.ts";
import { titleOf } from "./page/triage.ts";

const NOTICE_LIMIT = 200;

type AnyCall = Call<v.ObjectEntries, unknown>;
type AnyChange = Change<v.ObjectEntries>;

export interface PageRequest {
  name: string;
  body: string;
  /** Answer at once, and report the change in the overview. */
  inBackground: boolean;
}

function parse({ name, body }: PageRequest): [AnyCall | AnyChange, Record<string, unknown>] {
  if (!Object.hasOwn(CALLS, name)) throw new HarnessError("usage", `There is no call named ${name}.`);
  const call = CALLS[name as CallName] as AnyCall;
  const input = v.safeParse(v.pipe(v.string(), v.parseJson(), v.unknown(), call.schema), body);
  if (!input.success) throw new HarnessError("usage", `Bad input to ${name}: ${v.summarize(input.issues)}`);
  return [call, input.output];
}

/** Whether or not it succeeds, the overview that has its end also shows what came of it. */
async function runJob(job: Job, change: AnyChange, means: Means): Promise<Outcome> {
  const { harness, live } = means;
  const undoes = UNDONE_AS[job.name];
  const operations = async (): Promise<string[]> =>
    (undoes ? await harness.history().catch(() => []) : [])
      .filter(({ kind, sessions }) => kind === undoes && (!job.session || sessions.includes(job.session)))
      .map(({ id }) => id);
  const before = await operations();
  try {
    const { lasting, ...outcome } = await change.run({ ...job.input }, means).finally(async () => {
      job.undo = (await operations()).find((id) => !before.includes(id));
      await live.refresh();
    });
    live.jobs.end(job, { outcome }, lasting);
    return outcome;
  } catch (error) {
    live.jobs.end(job, { error });
    throw error;
  }
}

export async function answer(request: PageRequest, setting: WebSetting, live: Live): Promise<CallReply<unknown>> {
  const notices: Notice[] = [];
  let job: Job | undefined;
  const harness = setting.harnessWith((notice) => {
    if (job) live.jobs.hear(job, notice);
    if (notices.push(notice) > NOTICE_LIMIT) notices.shift();
  });
  try {
    const [call, input] = parse(request);
    const session = live.sessions().find(({ id, name }) => id === input.id || name === input.id);
    const title = session ? titleOf(session) : String(input.id ?? "");
    const means = { ...setting, harness, live, title };
    if (!("doing" in call)) return { result: await call.run(input, means), notices };
    const doing = `${call.doing} ${title}`.trim();
    job = live.jobs.begin({ name: request.name, input, session: session?.id ?? null, doing });
    const running = runJob(job, call, means);
    if (!request.inBackground) return { result: await running, notices };
    running.catch(() => {});
    return { result: null, notices: [] };
  } catch (error) {
    // Whoever waited for it shows the failure.
    if (job) await live.jobs.dismiss(job.id);
    return { error: packError(error), notices };
  }
}
