/** Installs the wheel that the extension carries into an environment of its own. */

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";

import { inEnvironment, interpreters, isProgram } from "./program";

const run = promisify(execFile);
const IS_NEW_ENOUGH = "import sys; sys.exit(sys.version_info < (3, 11))";

export class OwnEnvironment {
  private readonly storage: string;
  /** This platform's first. */
  private readonly wheels: string[];
  readonly folder: string;
  private installing: Promise<void> | undefined;

  constructor(context: vscode.ExtensionContext) {
    const carried = context.asAbsolutePath(path.join("dist", "wheels"));
    this.wheels = fs.readdirSync(carried).sort().map((name) => path.join(carried, name));
    this.storage = context.globalStorageUri.fsPath;
    // Named by its content, so that a newer extension never starts an older irlint.
    const digest = this.wheels.reduce((hash, wheel) => hash.update(fs.readFileSync(wheel)), createHash("sha256"));
    this.folder = path.join(this.storage, `env-${digest.digest("hex").slice(0, 12)}`);
  }

  /** Throws an error that says what went wrong. */
  install(): Promise<void> {
    const options = { location: vscode.ProgressLocation.Notification, title: "Installing irlint" };
    const work = async () => vscode.window.withProgress(options, () => this.fill());
    return (this.installing ??= work().finally(() => (this.installing = undefined)));
  }

  private async fill(): Promise<void> {
    const python = await this.findPython();
    try {
      await run(python, ["-I", "-m", "venv", "--clear", this.folder], { cwd: this.storage });
      await this.installAny(this.wheels);
    } catch (error) {
      await fs.promises.rm(this.folder, { recursive: true, force: true });
      throw new Error(`irlint could not be installed: ${lastLine(error)}`, { cause: error });
    }
    const older = fs.readdirSync(this.storage).map((name) => path.join(this.storage, name));
    for (const folder of older.filter((each) => each !== this.folder)) {
      await fs.promises.rm(folder, { recursive: true, force: true }).catch(() => undefined);
    }
  }

  /** Only pip knows whether a wheel suits this Python. */
  private async installAny([wheel = "", ...others]: string[]): Promise<void> {
    const own = inEnvironment(this.folder, "python").find(isProgram) ?? "";
    try {
      await run(own, ["-I", "-m", "pip", "install", "--quiet", wheel], { cwd: this.storage });
    } catch (error) {
      if (others.length === 0 || !lastLine(error).includes("not a supported wheel")) {
        throw error;
      }
      await this.installAny(others);
    }
  }

  private async findPython(): Promise<string> {
    fs.mkdirSync(this.storage, { recursive: true });
    for (const python of await interpreters()) {
      if (await run(python, ["-I", "-c", IS_NEW_ENOUGH], { cwd: this.storage }).catch(() => false)) {
        return python;
      }
    }
    throw new Error("irlint needs Python 3.11 or later. Select one, or put it on PATH.");
  }
}

function lastLine(error: unknown): string {
  const { stdout = "", stderr = "" } = error as { stdout?: string; stderr?: string };
  const lines = `${stdout}\n${stderr}`.split("\n").filter((line) => line.trim() && !line.startsWith("[notice]"));
  return lines.at(-1) ?? String(error);
}
