import { PlayIcon } from "@primer/octicons-react";
import type { ReactElement } from "react";
import { Button } from "./controls.tsx";
import { begin } from "./jobs.ts";
import { useKeys } from "./keys.ts";
import { useOverview } from "./state.ts";

/** Of a session, or else of the train. The link appears among the toasts, and the app runs until that is dismissed. */
export function PreviewButton({ id, except }: { id?: string; except?: string[] }): ReactElement | null {
  const { jobs, project } = useOverview();
  const isOn = jobs.some((job) => job.name === "preview" && job.session === (id ?? null) && !job.error);
  const preview = isOn || !project?.hasApp ? undefined : () => begin("preview", { id, except });
  useKeys({ preview });
  if (!project?.hasApp) return null;
  return (
    <Button icon={PlayIcon} command="preview" label="Preview" disabled={isOn} onClick={preview}>
      Preview
    </Button>
  );
}
