import { Box, type Key, Text, useInput } from "ink";
import { memo, type ReactElement, useRef } from "react";
import { CONTROL } from "./keys.ts";
import type { Line } from "./line.ts";

interface Props {
  lines: Line[];
  colors: boolean;
  onKeys(keys: string[]): void;
  onPaste(text: string): void;
}

const NAMED_KEYS: [keyof Key, string][] = [
  ["upArrow", "up"],
  ["downArrow", "down"],
  ["leftArrow", "left"],
  ["rightArrow", "right"],
  ["pageUp", "pageUp"],
  ["pageDown", "pageDown"],
  ["home", "home"],
  ["end", "end"],
  ["tab", "\t"],
  ["escape", CONTROL.escape],
  ["backspace", CONTROL.backspace],
  ["delete", CONTROL.backspace],
];

// The terminal's brackets round pasted text, as ink passes them on.
const PASTE_START = "[200~";
const PASTE_END = "[201~";

/** Keys that are typed fast, or held, arrive together. */
function keysOf(input: string, key: Key): string[] {
  const named = NAMED_KEYS.find(([flag]) => key[flag]);
  if (named) return [named[1]];
  if (key.ctrl) return input.length === 1 ? [String.fromCharCode(input.charCodeAt(0) & 0x1f)] : [];
  return key.meta || /^\[[\d;?]*[A-Za-z~]$/.test(input) ? [] : [...input];
}

const Row = memo(
  ({ line, colors }: { line: Line; colors: boolean }) => (
    <Box height={1}>
      <Text wrap="truncate">
        {line.map(({ text, color, ...style }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a span has no identity but its place
          <Text key={index} {...style} color={colors ? color : undefined}>
            {text}
          </Text>
        ))}
      </Text>
    </Box>
  ),
  (before, after) => JSON.stringify(before) === JSON.stringify(after),
);

export function View({ lines, colors, onKeys, onPaste }: Props): ReactElement {
  const pasting = useRef(false);
  useInput((input, key) => {
    if (input === PASTE_START || input === PASTE_END) pasting.current = input === PASTE_START;
    else if (pasting.current) onPaste(input);
    else onKeys(keysOf(input, key));
  });
  return (
    <Box flexDirection="column">
      {lines.map((line, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row has no identity but its place
        <Row key={index} line={line} colors={colors} />
      ))}
    </Box>
  );
}
