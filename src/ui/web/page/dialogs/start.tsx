import { type ReactElement, useState } from "react";
import { PERMISSIONS, type Permission } from "../../../../base/model/session.ts";
import type { TaskPlan } from "../../../../base/model/task-list.ts";
import { plural, printableLine } from "../../../../base/model/text.ts";
import { type CallFailure, useAnswer, usePolled } from "../client.ts";
import { Button, Choice, Dialog, Field, Problem, Warning } from "../controls.tsx";
import { act, begin } from "../jobs.ts";
import { go, openDialog, useOverview } from "../state.ts";
import { useStored } from "../stored.ts";
import { TrustDialog } from "./app.tsx";

export const TASK_KEY = "task";

const NO_CHOICES = { provider: "", permission: "", sandbox: "", on: "", check: "" };

function Tasks({ plan }: { plan: TaskPlan }): ReactElement {
  return (
    <>
      <ul className="rows" aria-label="Tasks">
        {plan.tasks.map(({ name, title, follows }) => (
          <li key={name}>
            <span className="grow">{printableLine(title)}</span>
            {follows.length > 0 && <span className="muted">after {printableLine(follows.join(", "))}</span>}
            <code className="muted">{printableLine(name)}</code>
          </li>
        ))}
        {plan.passedOver.map(({ origin, title, why }) => (
          <li key={origin} className="muted">
            <s className="grow">{printableLine(title)}</s> {printableLine(why)}
          </li>
        ))}
      </ul>
      <Warning>{plan.warnings}</Warning>
    </>
  );
}

export function StartDialog(): ReactElement {
  const { project } = useOverview();
  const [text, setText] = useStored(TASK_KEY, "");
  const [name, setName] = useState("");
  // For this tab alone, so that tomorrow's defaults are the config's again.
  const [isList, setList] = useStored("is a list", false, sessionStorage);
  const [file, setFile] = useStored("list file", "", sessionStorage);
  const [choices, setChoices] = useStored("choices", NO_CHOICES, sessionStorage);
  const bound = (key: keyof typeof choices) => ({
    value: choices[key],
    onChange: (value: string) => setChoices({ ...choices, [key]: value }),
  });
  const { providers = [], runners = [], lists = [] } = usePolled("choices", {}, 0).data ?? {};
  const rules = {
    provider: choices.provider || undefined,
    permission: (choices.permission || undefined) as Permission | undefined,
    sandbox: choices.sandbox ? choices.sandbox === "on" : undefined,
    on: choices.on || undefined,
    check: choices.check.trim() || undefined,
  };
  const isEmpty = text.trim() === "";
  const list = file ? { file } : isEmpty ? null : { text };
  const plan = useAnswer("planList", isList ? list : null);

  const startList = async (): Promise<void> => {
    await begin("startList", { ...list, ...rules });
    go("");
  };
  const startTask = async (): Promise<"stay" | undefined> => {
    try {
      const { made = "" } = await act("start", { prompt: text, name: name.trim() || undefined, ...rules });
      setText(null);
      go(made);
    } catch (error) {
      if ((error as CallFailure).code !== "untrusted") throw error;
      openDialog(<TrustDialog next={() => openDialog(<StartDialog />)} />);
      return "stay";
    }
  };
  const count = plan.value?.tasks.length ?? 0;
  const submit = isList
    ? { label: `Start ${plural(count, "task")}`, run: startList, disabled: count === 0 || plan.isLoading }
    : { label: "Start", run: startTask, disabled: isEmpty };
  return (
    <Dialog title="New task" wide submit={submit}>
      <div className="actions">
        <Button aria-pressed={!isList} onClick={() => setList(false)}>
          One task
        </Button>
        <Button aria-pressed={isList} onClick={() => setList(true)}>
          A to-do list
        </Button>
      </div>
      {isList && (
        <Field
          label="Pick a file or folder"
          placeholder="such as TODO.md"
          list="lists"
          isFirst
          value={file}
          onChange={setFile}
        />
      )}
      {!(isList && file) && (
        <Field
          label={isList ? "Or paste the list" : "What should the agent do?"}
          rows={7}
          isFirst
          value={text}
          onChange={setText}
        />
      )}
      <datalist id="lists">
        {lists.map((path) => (
          <option key={path} value={path} />
        ))}
      </datalist>
      {plan.error && <Problem error={plan.error} />}
      {plan.value && <Tasks plan={plan.value} />}
      <div className="columns">
        <Choice label="Provider" byDefault={project?.provider} options={providers} {...bound("provider")} />
        <Choice label="Permission" options={PERMISSIONS} {...bound("permission")} />
        <Choice label="Sandbox" options={["on", "off"]} {...bound("sandbox")} />
        {runners.length > 1 && <Choice label="Runner" options={runners} {...bound("on")} />}
      </div>
      <div className="columns">
        <Field
          label={project?.check ? `Check, besides ${project.check}` : "Check"}
          placeholder={project?.check ? "optional" : "such as npm test. Without one, nothing is tested"}
          {...bound("check")}
        />
        {!isList && <Field label="Name" placeholder="optional" value={name} onChange={setName} />}
      </div>
    </Dialog>
  );
}
