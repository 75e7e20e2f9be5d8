export { untilReaderGoes } from "../base/system/reader-gone.ts";
