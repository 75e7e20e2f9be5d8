import { type ReactElement, useState } from "react";
import { PERMISSIONS, type Permission } from "../../../../base/model/session.ts";
import { type CallFailure, usePolled } from "../client.ts";
import { Choice, Dialog, Field } from "../controls.tsx";
import { act } from "../jobs.ts";
import { go, openDialog, useOverview } from "../state.ts";
import { useStored } from "../stored.ts";
import { TrustDialog } from "./app.tsx";

export const TASK_KEY = "task";

const NO_CHOICES = { provider: "", permission: "", sandbox: "", on: "", check: "" };

export function StartDialog(): ReactElement {
  const { project } = useOverview();
  const [text, setText] = useStored(TASK_KEY, "");
  const [name, setName] = useState("");
  // For this tab alone, so that tomorrow's defaults are the config's again.
  const [choices, setChoices] = useStored("choices", NO_CHOICES, sessionStorage);
  const bound = (key: keyof typeof choices) => ({
    value: choices[key],
    onChange: (value: string) => setChoices({ ...choices, [key]: value }),
  });
  const providers = usePolled("names", { kind: "provider" }, 0).data ?? [];
  const runners = usePolled("names", { kind: "runner" }, 0).data ?? [];
  const rules = {
    provider: choices.provider || undefined,
    permission: (choices.permission || undefined) as Permission | undefined,
    sandbox: choices.sandbox ? choices.sandbox === "on" : undefined,
    on: choices.on || undefined,
    check: choices.check.trim() || undefined,
  };
  const run = async (): Promise<"stay" | undefined> => {
    try {
      const { id } = await act("start", { prompt: text, name: name.trim() || undefined, ...rules });
      setText(null);
      go(id);
    } catch (error) {
      if ((error as CallFailure).code !== "untrusted") throw error;
      openDialog(<TrustDialog next={() => openDialog(<StartDialog />)} />);
      return "stay";
    }
  };
  return (
    <Dialog title="New task" wide submit={{ label: "Start", run, disabled: text.trim() === "" }}>
      <Field label="What should the agent do?" rows={8} isFirst value={text} onChange={setText} />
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
        <Field label="Name" placeholder="optional" value={name} onChange={setName} />
      </div>
    </Dialog>
  );
}
