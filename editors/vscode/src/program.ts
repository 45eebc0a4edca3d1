/** Finds the `irlint` program and the selected Python environment. */

import { execFile } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";

const PYTHONS = ["python3", "python", "python3.13", "python3.12", "python3.11", "py"];

/** Installing it would help. */
export class NotInstalled extends Error {}

/** The part of the Python extension's API that is used here. */
export interface PythonEnvironments {
  getActiveEnvironmentPath(folder?: vscode.Uri): { path: string };
  onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
}

/** A workspace can select an environment, so none is asked for until it is trusted. */
export async function pythonEnvironments(): Promise<PythonEnvironments | undefined> {
  if (!vscode.workspace.isTrusted) {
    return undefined;
  }
  type Api = { environments?: PythonEnvironments } | undefined;
  try {
    return (await vscode.extensions.getExtension<Api>("ms-python.python")?.activate())?.environments;
  } catch {
    return undefined;
  }
}

/** The selected environment's interpreter or folder. */
export async function selectedPython(): Promise<string | undefined> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const selected = (await pythonEnvironments())?.getActiveEnvironmentPath(folder).path;
  return selected && path.isAbsolute(selected) && fs.existsSync(selected) ? selected : undefined;
}

/** Where the program starts. A version manager's shim obeys the files that it finds there. */
export function workingFolder(): string {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  return (vscode.workspace.isTrusted && folder) || os.homedir();
}

/** Throws an error that says what to do if there is none. `own` is the extension's environment. */
export async function findProgram(own: string): Promise<string> {
  // In an untrusted workspace, VS Code gives the user's own value of this setting.
  const setting = vscode.workspace.getConfiguration("irlint").get<string>("path", "");
  const usual = [...inEnvironment(await selectedPython(), "irlint"), ...onPath("irlint")];
  const found = setting
    ? named(setting).find((file) => isProgram(file) && isTrusted(file, setting))
    : [...usual.filter((file) => isTrusted(file)), ...inEnvironment(own, "irlint")].find(isProgram);
  if (found && (await isIrlint(found))) {
    return found;
  }
  if (setting) {
    const why = found ? "does not answer as irlint does" : "is not a program that can be run here";
    throw new Error(`\`irlint.path\` is ${setting}, which ${why}.`);
  }
  if (found && !found.startsWith(own)) {
    throw new Error(`${found} does not start. Install it again, or set \`irlint.path\`.`);
  }
  throw new NotInstalled("irlint is not installed. It can be put in an environment of its own.");
}

/** Those that may be run, the best first. */
export async function interpreters(): Promise<string[]> {
  const all = [...inEnvironment(await selectedPython(), "python"), ...PYTHONS.flatMap(onPath)];
  return all.filter((file) => isProgram(file) && isTrusted(file));
}

/** The client would start any other program five times, and report each crash. */
async function isIrlint(program: string): Promise<boolean> {
  const asked = promisify(execFile)(program, ["--version"], { cwd: workingFolder(), timeout: 60_000 });
  asked.child.stdin?.end();
  return asked.then(({ stdout }) => /^irlint \d/m.test(stdout)).catch(() => false);
}

function named(setting: string): string[] {
  if (path.basename(setting) === setting) {
    return onPath(setting);
  }
  const expanded = setting
    .replace(/^~(?=[/\\])/, os.homedir)
    .replace("${workspaceFolder}", workingFolder);
  return [path.resolve(workingFolder(), expanded)];
}

export function inEnvironment(python: string | undefined, name: string): string[] {
  if (!python || !fs.existsSync(python)) {
    return [];
  }
  const folder = fs.statSync(python).isDirectory() ? python : path.dirname(python);
  return ["", "bin", "Scripts"].map((below) => path.join(folder, below, executable(name)));
}

function onPath(name: string): string[] {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  return folders.filter((folder) => path.isAbsolute(folder)).map((f) => path.join(f, executable(name)));
}

function executable(name: string): string {
  return process.platform === "win32" && !name.endsWith(".exe") ? `${name}.exe` : name;
}

export function isProgram(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** PATH can lead into the workspace, as when its environment was activated in a shell. */
function isTrusted(file: string, setting = ""): boolean {
  const inWorkspace = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(file));
  return vscode.workspace.isTrusted || !inWorkspace || file === setting;
}
