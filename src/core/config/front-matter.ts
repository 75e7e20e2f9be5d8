import { parseDocument } from "yaml";
import { HarnessError } from "../../base/model/error.ts";

export interface FrontMatter {
  fields: Record<string, unknown>;
  body: string;
}

const OPENING = /^\s*---[ \t]*\n/;
const CLOSING = /^---[ \t]*$/m;
const FIELD = "(?:name|tools|model|color|isolation|[a-z]+[A-Z]\\w*|skills|hooks|memory|background|effort)";
const BARE_DESCRIPTION = new RegExp(`^description:[ \\t]*(.*(?:\\n(?!${FIELD}:).*)*)`, "m");

function parseFields(file: string, header: string, linesAbove: number): unknown {
  // Claude Code writes descriptions as unquoted prose, colons and all, which is not YAML.
  const quoted = header.replace(BARE_DESCRIPTION, (_, prose: string) => `description: ${JSON.stringify(prose.trim())}`);
  const starred = (yaml: string): string => yaml.replace(/^(tools:[ \t]*)\*[ \t]*$/m, '$1"*"');
  const strict = parseDocument(starred(header));
  const document = strict.errors.length === 0 ? strict : parseDocument(starred(quoted));
  try {
    if (document.errors[0]) throw document.errors[0];
    return document.toJS() ?? {};
  } catch (error) {
    const reason = (error as Error).message.replace(/( at line \d+, column \d+)?:?\n[\s\S]*/, "");
    const line = strict.errors[0]?.linePos?.[0].line;
    const where = line === undefined ? file : `${file}, line ${linesAbove + line}`;
    throw new HarnessError("bad-config", `${where}: the front matter is not valid YAML: ${reason}.`, [
      "Write one `key: value` a line, and quote a value that holds a colon.",
    ]);
  }
}

export function splitFrontMatter(file: string, content: string): FrontMatter {
  if (!OPENING.test(content)) return { fields: {}, body: content.trim() };
  const rest = content.replace(OPENING, "");
  const closing = CLOSING.exec(rest);
  const linesAbove = content.slice(0, content.length - rest.length).split("\n").length - 1;
  const fields = closing && parseFields(file, rest.slice(0, closing.index), linesAbove);
  if (!closing || typeof fields !== "object" || Array.isArray(fields)) {
    throw new HarnessError("bad-config", `${file}: the front matter cannot be read.`, [
      "Write one `key: value` a line, between two lines of ---.",
    ]);
  }
  return { fields: fields as FrontMatter["fields"], body: rest.slice(closing.index + closing[0].length).trim() };
}
