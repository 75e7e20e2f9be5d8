export type KindOfName = "provider" | "runner" | "branch" | "remote";

/** The names that a front end can offer to choose from. Listing one does not mean that it is installed or trusted. */
export type ListNames = (kind: KindOfName) => Promise<string[]>;
