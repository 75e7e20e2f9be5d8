import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { launchChromium } from "../../scripts/chromium.mjs";
import { CACHE, ENV, git, gz, gzArgv, median, timed } from "../machine.mjs";
import { figure } from "../report.mjs";

const SCROLLED_FRAMES = 300;
/** 3,600 pixels a second at 60 frames: a brisk turn of the wheel. */
const PIXELS_A_FRAME = 60;

/** The second of every four lines differs in the session. */
const source = (lines, isEdited) =>
  Array.from({ length: lines }, (_, line) => {
    const name = isEdited && line % 4 === 1 ? "renamed" : "value";
    return `export const ${name}${line} = compute("item ${line}", { retries: ${line % 7} }); // as agreed\n`;
  }).join("");

function largeDiff(files, lines, limitMs) {
  const repo = fs.mkdtempSync(join(CACHE, "web-"));
  const write = (folder, isEdited) => {
    for (let file = 0; file < files; file++) {
      fs.mkdirSync(join(folder, `src/part-${file % 20}`), { recursive: true });
      fs.writeFileSync(
        join(folder, `src/part-${file % 20}/module-${file}.ts`),
        `// ${file}\n${source(lines, isEdited)}`,
      );
    }
  };
  git(repo, "init", "-q");
  write(repo, false);
  git(repo, "add", "-A");
  git(repo, "commit", "-q", "-m", "Import");
  const { id, path } = JSON.parse(gz(repo, "session", "new", "--json"));
  write(path, true);
  git(path, "commit", "-qam", "Rename");
  const work = `The page, ${files.toLocaleString("en")} files with ${((files * lines) / 2).toLocaleString("en")} changed lines`;
  return { repo, work, route: id, shown: ".diff-code .token", command: ["read", id], limitMs };
}

function fullInbox(sessions) {
  const repo = fs.mkdtempSync(join(CACHE, "web-"));
  git(repo, "init", "-q");
  git(repo, "commit", "-q", "--allow-empty", "-m", "Import");
  gz(repo, "run", "--count", String(sessions), "--jobs", "4", "--", "sh", "-c", "seq 50 > $GZ_IA_SESSION.txt");
  const work = `The page, an inbox of ${sessions} sessions`;
  return { repo, work, route: "", shown: ".entry-row", command: ["list"], limitMs: 1000 };
}

/** Runs in the page. Gives the time between frames. */
async function scroll([frames, pixels]) {
  const scroller = document.querySelector("main .scroller");
  const times = [];
  for (let frame = 0; frame <= frames; frame++) {
    times.push(await new Promise(requestAnimationFrame));
    const before = scroller.scrollTop;
    scroller.scrollTop += pixels;
    if (scroller.scrollTop === before) scroller.scrollTop = 0;
  }
  return times.slice(1).map((time, index) => time - times[index]);
}

/** Each round has a new server, as a morning has, and a link works once. */
async function openAndScroll(browser, { repo, route, shown }) {
  const [node, ...args] = gzArgv("web", "--no-open");
  const server = spawn(node, args, { cwd: repo, env: ENV, stdio: ["ignore", "pipe", "ignore"] });
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  try {
    await page.goto(`${String(await once(server.stdout, "data")).trim()}#${route}`, { waitUntil: "commit" });
    const shownAt = await page.waitForFunction((what) => document.querySelector(what) && performance.now(), shown);
    return [await shownAt.jsonValue(), await page.evaluate(scroll, [SCROLLED_FRAMES, PIXELS_A_FRAME])];
  } finally {
    await page.close();
    server.kill();
  }
}

async function measure(browser, subject, rounds) {
  const { repo, work, command, limitMs } = subject;
  try {
    const [openings, reads, frames] = [[], [], []];
    for (let round = 0; round < rounds; round++) {
      const [opening, times] = await openAndScroll(browser, subject);
      openings.push(opening);
      frames.push(...times);
      reads.push(timed(() => gz(repo, ...command)));
    }
    const [opening, read, frame] = [openings, reads, frames].map(median);
    const slow = frames.toSorted((a, b) => a - b)[Math.floor(frames.length * 0.95)];
    const ratio = `${(opening / read).toFixed(1)}× as long`;
    return [
      figure(
        `${work}: opening`,
        `${opening.toFixed(0)} ms`,
        `\`${command[0]}\`: ${read.toFixed(0)} ms`,
        ratio,
        `${limitMs / 1000} s`,
        opening <= limitMs,
      ),
      figure(
        `${work}: a frame while scrolling`,
        `${frame.toFixed(0)} ms`,
        "",
        `95% within ${slow.toFixed(0)} ms`,
        "95% within two frames at 60 Hz",
        slow < 34,
      ),
    ];
  } finally {
    fs.rmSync(repo, { recursive: true, force: true, maxRetries: 5 });
  }
}

export async function web(rounds = 5) {
  const browser = await launchChromium();
  try {
    return [
      ...(await measure(browser, fullInbox(100), rounds)),
      ...(await measure(browser, largeDiff(100, 400, 1000), rounds)),
      ...(await measure(browser, largeDiff(1000, 100, 2000), rounds)),
    ];
  } finally {
    await browser.close();
  }
}
