import { exists, readText } from "../../base/system/files.ts";

/** What decides why bubblewrap failed. */
export interface Machine {
  isContainer: boolean;
  sysctl(name: string): string | undefined;
}

export function thisMachine(): Machine {
  const marks = ["/.dockerenv", "/run/.containerenv", "/run/systemd/container", "/run/secrets/kubernetes.io"];
  return {
    isContainer: marks.some(exists),
    sysctl: (name) => readText(`/proc/sys/${name.replace(".", "/")}`)?.trim(),
  };
}

export function remedyFor(complaint: string, { isContainer, sysctl }: Machine): string {
  if (complaint.includes("default-signal"))
    return "/usr/bin/env lacks --default-signal. Install GNU coreutils 8.31 or newer; on Ubuntu 25.10: sudo apt install gnu-coreutils";
  // A container shows the host's switches, which it cannot change and which seldom are the cause.
  if (isContainer)
    return "This is a container. Start it with --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined";
  if (sysctl("user.max_user_namespaces") === "0")
    return "Allow user namespaces: sudo sysctl user.max_user_namespaces=15000";
  if (sysctl("kernel.unprivileged_userns_clone") === "0")
    return "Allow user namespaces: sudo sysctl kernel.unprivileged_userns_clone=1";
  if (sysctl("kernel.apparmor_restrict_unprivileged_userns") === "1")
    return "AppArmor forbids user namespaces. Load its bwrap-userns-restrict profile, from the apparmor-profiles package: see gz-ia's docs/isolation.md.";
  return "Allow this user to create user namespaces: see gz-ia's docs/isolation.md.";
}
