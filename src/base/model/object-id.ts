import * as v from "valibot";

/** The full id of a git object, by SHA-1 or SHA-256. */
export const OBJECT_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;

export const objectId = v.pipe(v.string(), v.regex(OBJECT_ID));
