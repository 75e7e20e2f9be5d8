// What the base's files say that a session needs around it. Only the base's own files are read, so an agent cannot
// choose what its sandbox is shown.

import { readlinkSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import * as v from "valibot";
import { indexOf } from "../../base/git/index-file.ts";
import { trackedFilesAndLinks } from "../../base/git/tracked-files.ts";
import { parseJson, readText, statOf, writeJson } from "../../base/system/files.ts";
import { readPlainFile, stampOf } from "../../base/system/untrusted-files.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";

export const BUILD_FILE =
  /(^|\/)(package\.json|composer\.json|[tj]sconfig[^/]*\.json|pnpm-workspace\.yaml|pubspec\.yaml|go\.(mod|work)|pom\.xml|setup\.(py|cfg)|requirements[^/]*\.txt|CMakeLists\.txt|Makefile|Gemfile|mix\.exs|Package\.swift)$|\.(toml|gradle|kts|cmake|mk|csproj|sln|config\.\w+)$/;
const JAVA_BUILD_FILE = /(^|\/)(pom\.xml|build\.gradle(\.kts)?|gradle\.properties)$/;
const PROSE = /\.(md|rst|txt)$|(^|\/)\.git[^/]*$/;
const UPWARD_PATH = /(?<![\w.])(?:\.\.\/)+[\w@+-][\w@+./-]*/g;
/** Up to this many files, reading them all for imports and scripts costs less than a checkout. */
const SMALL_PROJECT = 500;
const LARGEST_SOURCE_BYTES = 64 * 1024;

const surveySchema = v.object({
  /** Which index it was made from. */
  stamp: v.string(),
  /** The relative paths that lead out of the base, from its root. They need not exist. */
  outward: v.array(v.string()),
  javaBuildFiles: v.array(v.string()),
});
type Survey = v.InferOutput<typeof surveySchema>;

/** The paths in one file that lead out of the base. The file and the paths are relative to the base. */
export function outwardPaths(base: string, file: string, byteLimit?: number): string[] {
  const mentions = readPlainFile(join(base, file), byteLimit)?.match(UPWARD_PATH) ?? [];
  return mentions.map((mention) => join(dirname(file), mention)).filter((path) => path.startsWith("../"));
}

function outwardLink(base: string, link: string): string[] {
  const target = statOf(join(base, link))?.isSymbolicLink() ? readlinkSync(join(base, link)) : "/";
  return isAbsolute(target) ? [] : [join(dirname(link), target)].filter((path) => path.startsWith("../"));
}

/** A large project's is kept until the base's index changes, as reading its build files takes longer than using a spare. */
export async function surveyBase(context: Context): Promise<Survey> {
  const { base, home } = context.layout;
  const repository = requireRepository(context);
  const keptFile = join(home, "survey.json");
  const stamp = stampOf(indexOf(repository));
  const kept = v.safeParse(surveySchema, parseJson(readText(keptFile) ?? ""));
  if (kept.success && kept.output.stamp === stamp) return kept.output;

  const { files, links } = await trackedFilesAndLinks(repository);
  const isSmall = files.length <= SMALL_PROJECT;
  const inSources = (isSmall ? files : [])
    .flatMap((file) => (PROSE.test(file) ? [] : outwardPaths(base, file, LARGEST_SOURCE_BYTES)))
    // Further up, a path in a source is likelier to be a test's data, such as ../../etc/passwd.
    .filter((path) => !path.startsWith("../../"));
  const outward = new Set([
    ...["go.work", ...files.filter((file) => BUILD_FILE.test(file))].flatMap((file) => outwardPaths(base, file)),
    ...links.flatMap((link) => outwardLink(base, link)),
    ...inSources,
  ]);
  const survey = { stamp, outward: [...outward], javaBuildFiles: files.filter((file) => JAVA_BUILD_FILE.test(file)) };
  if (!isSmall) writeJson(keptFile, survey);
  return survey;
}
