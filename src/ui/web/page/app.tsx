import { HistoryIcon, InboxIcon, MoonIcon, PlusIcon, QuestionIcon, SunIcon } from "@primer/octicons-react";
import { type ReactElement, useEffect, useLayoutEffect, useMemo, useRef } from "react";
import { isStuck } from "../../../base/model/attention.ts";
import { printableLine } from "../../../base/model/text.ts";
import type { Overview } from "../live.ts";
import { KEY, usePolled } from "./client.ts";
import { Compare } from "./compare.tsx";
import { Action, Button, Empty, Loading, Problem } from "./controls.tsx";
import { HelpDialog, HistoryDialog } from "./dialogs/app.tsx";
import { draftKeyOf } from "./dialogs/session.tsx";
import { StartDialog, TASK_KEY } from "./dialogs/start.tsx";
import { Inbox } from "./inbox.tsx";
import { useJobEndings } from "./jobs.ts";
import { useKeys } from "./keys.ts";
import { DARK, useMedia } from "./media.ts";
import { SessionList } from "./session-list.tsx";
import { SessionView } from "./session-view.tsx";
import { go, OverviewContext, openDialog, useOverview, usePageState } from "./state.ts";
import { forgetIfStill, useStored } from "./stored.ts";
import { Toasts } from "./toasts.tsx";
import { TrainView } from "./train.tsx";
import { entryAfter, triage } from "./triage.ts";

const pollMs = (last?: Overview): number => (last?.jobs.some(({ isRunning }) => isRunning) ? 300 : 1000);

const start = (): void => openDialog(<StartDialog />);
const history = (): void => openDialog(<HistoryDialog />);
const help = (): void => openDialog(<HelpDialog />);

const NEW_TASK = { icon: PlusIcon, command: "start", children: "New task" } as const;

function Top(): ReactElement {
  const { root, sessions } = useOverview();
  const [isDark, setDark] = useStored("dark", useMedia(DARK));
  useLayoutEffect(() => void document.documentElement.classList.toggle("dark", isDark), [isDark]);
  const theme = (): void => setDark(!isDark);
  useKeys({ train: () => go("train") });

  const project = printableLine(root.split("/").at(-1) ?? "");
  const needy = sessions.filter(isStuck).length;
  useEffect(() => {
    document.title = `${needy > 0 ? `(${needy}) ` : ""}${project} · gz-ia`;
  }, [needy, project]);
  return (
    <header className="top">
      <img src={`/page/icon.svg?key=${KEY}`} alt="gz-ia" />
      <b className="clip" title={root}>
        {project}
      </b>
      <Action icon={InboxIcon} tone="quiet" command="inbox" label="Inbox" run={() => go("")} />
      <Action {...NEW_TASK} run={start} />
      <Action icon={HistoryIcon} tone="quiet" command="history" label="History and undo" run={history} />
      <Action icon={isDark ? SunIcon : MoonIcon} tone="quiet" command="theme" label="Light or dark" run={theme} />
      <Action icon={QuestionIcon} tone="quiet" command="help" label="Keys" run={help} />
    </header>
  );
}

function Screen({ id, otherId }: { id: string; otherId?: string }): ReactElement {
  const { sessions, jobs } = useOverview();
  const [session, other] = [id, otherId].map((wanted) => sessions.find((each) => each.id === wanted));

  // A session that is landed or deleted leaves its place, so the order from before says which comes next.
  const order = useRef<string[]>([]);
  useEffect(() => {
    if (session?.needs || !order.current.includes(id)) order.current = sessions.map((each) => each.id);
  });
  useJobEndings(({ name, session, input, outcome }) => {
    if (!outcome) return;
    if (outcome.settles && (session ?? "train") === id) go(entryAfter(id, order.current, sessions) ?? "");
    if ("text" in input) forgetIfStill(name === "startList" ? TASK_KEY : draftKeyOf(session), input.text);
  });
  const step = (by: 1 | -1) => (): void => {
    const at = sessions.findIndex((each) => each.id === id);
    const next = sessions[at + by] ?? sessions.at(by > 0 ? 0 : -1);
    if (next) go(next.id);
  };
  useKeys({ nextSession: step(1), previousSession: step(-1) });

  if (session && other) return <Compare key={id + other.id} one={session} other={other} />;
  if (session) return <SessionView key={id} session={session} />;
  if (sessions.length === 0) {
    return (
      <Empty icon={InboxIcon} title="No sessions yet">
        <p>Give an agent a task, or a whole to-do list. Each works in a checkout of its own.</p>
        <Button {...NEW_TASK} onClick={start} />
      </Empty>
    );
  }
  if (id === "") return <Inbox />;
  if (id === "train") return <TrainView />;
  if (jobs.some((job) => job.session === id && (job.isRunning || job.outcome?.settles))) return <Inbox />;
  return (
    <Empty icon={InboxIcon} title="This session is gone">
      <a href="#/">Back to the inbox</a>
    </Empty>
  );
}

export function App(): ReactElement {
  const [id = "", otherId] = usePageState("route").split("/");
  const dialog = usePageState("dialog");
  const focus = id === "" || id === "train" ? null : id;
  const { data, error } = usePolled("overview", { focus }, pollMs);
  const project = usePolled("project", {}, 3000).data;
  const overview = useMemo(
    () => data && project !== undefined && { ...data, project, sessions: triage(data.sessions) },
    [data, project],
  );
  if (!overview) return <Loading what="Looking for sessions" error={error} />;
  return (
    <OverviewContext value={overview}>
      <div className="app">
        <Top />
        <div className="outage">
          {error && <Problem error={error} />}
          {overview.problem && <p className="callout bad">{overview.problem}</p>}
        </div>
        {focus && overview.sessions.length > 0 && <SessionList current={focus} />}
        <main>
          <Screen id={id} otherId={otherId} />
        </main>
        {dialog}
        <Toasts />
      </div>
    </OverviewContext>
  );
}
