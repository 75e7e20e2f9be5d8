// Preloaded into the real CLI. Only root can mount a file system that clones, so a plain copy stands in for each clone.
const fs = require("node:fs");

fs.promises.copyFile = async (source, target, flags = 0) => {
  fs.copyFileSync(source, target, flags & ~fs.constants.COPYFILE_FICLONE_FORCE);
  if (flags & fs.constants.COPYFILE_FICLONE_FORCE)
    fs.appendFileSync(`${process.env.HOME}/cloned`, `${fs.statSync(target).birthtimeMs} ${target}\n`);
};
