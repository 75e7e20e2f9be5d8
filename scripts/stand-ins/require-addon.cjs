// Replaces the search for the lock addon, which takes 15 ms. The build puts each platform's copy beside the bundles.
module.exports = () => require("../../src/base/system/lock-addon.ts").loadLockAddon();
