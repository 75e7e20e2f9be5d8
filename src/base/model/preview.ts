/** A session, or all that `getPassing` would land. */
export type PreviewTarget = string | { train: true; except?: string[] };

export interface PreviewOptions {
  /** Default: the config's `preview`, else package.json's `dev` script, else its `start`. */
  command?: string[];
  /** Whether to open the user's browser. Default: false. */
  open?: boolean;
}

/** An app that is running. Its output comes as notices. */
export interface Preview {
  /** `http://<name>.localhost:<port>` */
  url: string;
  /** The app's exit status, once it and its services have ended. It never rejects. */
  ended: Promise<number>;
  close(): Promise<void>;
}
