// Builds the wheels that the extension carries: one for this platform, and one for any other.
// The second has no compiled grammar.

import { execFileSync } from "node:child_process";
import fs from "node:fs";

const python = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");
const build = ["-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "dist/wheels", "../.."];

fs.rmSync("dist/wheels", { recursive: true, force: true });
for (const pure of ["", "1"]) {
  execFileSync(python, build, { stdio: "inherit", env: { ...process.env, IRLINT_PURE_WHEEL: pure } });
}
