import { expect, test } from "vitest";
import { checkPrompt, readPrompt } from "../../../src/core/config/prompt.ts";
import { at, scratchFolder } from "../../support/scratch.ts";

async function* stream(...chunks) {
  yield* chunks.map((chunk) => Buffer.from(chunk));
}

test("a file from Windows gives the same prompt as a clean one", async () => {
  const { root, env } = scratchFolder();
  at(root, env).write("task.md", "\ufeff\r\n  Résumé:\r\n$(do) it\r\n\r\n");
  expect(await readPrompt(`${root}/task.md`)).toBe("  Résumé:\n$(do) it");
  await expect(readPrompt(`${root}/absent.md`)).rejects.toThrow(/absent\.md does not exist/);
  await expect(readPrompt(root)).rejects.toThrow(/is a folder/);
});

test("a character split between two chunks survives", async () => {
  expect(await readPrompt(stream([0xc3], [0xa9]))).toBe("é");
});

test("an endless stream is refused at the limit", async () => {
  async function* endless() {
    for (;;) yield Buffer.alloc(4096, "y");
  }
  await expect(readPrompt(endless())).rejects.toThrow(/limit of 100 kB/);
});

test("the longest prompt fits in one process argument", () => {
  const { root, env } = scratchFolder();
  const longest = checkPrompt("é".repeat(50_000));
  expect(at(root, env).sh('printf %s "$1"', longest)).toBe(longest);
  expect(() => checkPrompt(`${longest}x`)).toThrow(/limit/);
});

test("what is not text is refused", async () => {
  expect(() => checkPrompt(" \n")).toThrow(/empty/);
  expect(() => checkPrompt("a\0b")).toThrow(/NUL/);
  await expect(readPrompt(stream(Buffer.from("task", "utf16le")))).rejects.toThrow(/not UTF-8/);
  await expect(readPrompt(stream([0x63, 0xe9, 0x20]))).rejects.toThrow(/not UTF-8/);
});
