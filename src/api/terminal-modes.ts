export { honourControlKeys } from "../base/system/terminal-modes.ts";
