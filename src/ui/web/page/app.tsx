import { HistoryIcon, InboxIcon, MoonIcon, PlusIcon, QuestionIcon, SunIcon } from "@primer/octicons-react";
import { type ReactElement, useEffect, useLayoutEffect, useState, useSyncExternalStore } from "react";
import { printableLine } from "../../../base/model/text.ts";
import { HelpDialog, HistoryDialog, StartDialog } from "./app-dialogs.tsx";
import { KEY, usePolled } from "./client.ts";
import { Compare } from "./compare.tsx";
import { Button, Empty, Loading, Problem } from "./controls.tsx";
import { useKeys } from "./keys.ts";
import { DARK, NARROW, useMedia } from "./media.ts";
import { SessionList } from "./session-list.tsx";
import { SessionView } from "./session-view.tsx";
import { useStored } from "./stored.ts";
import { Toasts } from "./toasts.tsx";
import { groupOf, triage } from "./triage.ts";

function onHashChange(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

export function App(): ReactElement {
  // The address ends in #<id>, or in #<id>/<id> for a comparison.
  const [id = "", otherId] = useSyncExternalStore(onHashChange, () => location.hash)
    .slice(1)
    .split("/");
  const { data: overview, error } = usePolled("overview", { focus: id || null }, 1000);
  const sessions = triage(overview?.sessions ?? []);
  const pairs = usePolled("conflicts", sessions.length > 1 ? {} : null, 20_000).data?.pairs ?? [];
  const [session, other] = [id, otherId].map((wanted) => sessions.find((each) => each.id === wanted));
  const [dialog, setDialog] = useState<"start" | "history" | "help" | null>(null);
  const close = (): void => setDialog(null);

  const [isDark, setDark] = useStored("dark", useMedia(DARK));
  useLayoutEffect(() => void document.documentElement.classList.toggle("dark", isDark), [isDark]);

  const project = printableLine(overview?.root.split("/").at(-1) ?? "");
  const needy = sessions.filter((each) => groupOf(each) === "Needs you").length;
  useEffect(() => {
    document.title = `${needy > 0 ? `(${needy}) ` : ""}${project} · gz-ia`;
  }, [needy, project]);

  // In a narrow window the list is a screen of its own.
  const first = useMedia(NARROW) ? undefined : sessions[0]?.id;
  useEffect(() => {
    if (id === "" && first) location.replace(`#${first}`);
  }, [id, first]);

  const step = (by: number) => (): void => {
    const next = sessions[sessions.findIndex((each) => each.id === id) + by];
    if (next) location.hash = next.id;
  };
  useKeys({
    nextSession: step(1),
    previousSession: step(-1),
    start: () => setDialog("start"),
    history: () => setDialog("history"),
    help: () => setDialog("help"),
    theme: () => setDark(!isDark),
  });

  const newTask = (
    <Button icon={PlusIcon} command="start" onClick={() => setDialog("start")}>
      New task
    </Button>
  );
  return (
    <div className={`app ${id || sessions.length === 0 ? "has-main" : ""}`}>
      <header className="top">
        <img src={`/page/icon.svg?key=${KEY}`} alt="gz-ia" />
        <b className="clip" title={overview?.root}>
          {project}
        </b>
        {newTask}
        <Button
          icon={HistoryIcon}
          tone="quiet"
          command="history"
          label="History and undo"
          onClick={() => setDialog("history")}
        />
        <Button
          icon={isDark ? SunIcon : MoonIcon}
          tone="quiet"
          command="theme"
          label="Light or dark"
          onClick={() => setDark(!isDark)}
        />
        <Button icon={QuestionIcon} tone="quiet" command="help" label="Keys" onClick={() => setDialog("help")} />
      </header>
      <div className="outage">
        {error && <Problem error={error} />}
        {overview?.problem && <p className="callout bad">{overview.problem}</p>}
      </div>
      {sessions.length > 0 && <SessionList sessions={sessions} current={id} pairs={pairs} />}
      <main>
        {!overview ? (
          !error && <Loading what="Looking for sessions" />
        ) : sessions.length === 0 ? (
          <Empty icon={InboxIcon} title="No sessions yet">
            <p>Give an agent a task. It works in a checkout of its own, and its changes appear here.</p>
            {newTask}
          </Empty>
        ) : !session ? (
          id && (
            <Empty icon={InboxIcon} title="This session is gone">
              <p>If it was deleted, the history can bring it back.</p>
              <a href="#/">Back to the sessions</a>
            </Empty>
          )
        ) : other ? (
          <Compare key={id + other.id} one={session} other={other} />
        ) : (
          <SessionView key={id} session={session} sessions={sessions} pairs={pairs} latest={overview.latest} />
        )}
      </main>
      {dialog === "start" && <StartDialog onClose={close} />}
      {dialog === "history" && <HistoryDialog onClose={close} />}
      {dialog === "help" && <HelpDialog onClose={close} />}
      <Toasts />
    </div>
  );
}
