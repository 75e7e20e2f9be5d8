/** Eight hex digits that differ for different texts, as a rule. `node:crypto` would add to the start-up of a command. */
export function checksumOf(text: string): string {
  const sum = [...text].reduce((total, letter) => Math.imul(total ^ letter.charCodeAt(0), 16_777_619), 2_166_136_261);
  return (sum >>> 0).toString(16).padStart(8, "0");
}
