/** Finds the `irlint` program and the selected Python environment. */

import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

const NAME = process.platform === "win32" ? "irlint.exe" : "irlint";
const HOW_TO_INSTALL =
  "Install it with `pip install PATH_OR_GIT_URL` into the selected Python environment or one on " +
  "PATH, or set `irlint.path`.";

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

/** Throws an error that says what to do if there is none. */
export async function findProgram(): Promise<string> {
  // In an untrusted workspace, VS Code gives the user's own value of this setting.
  const setting = vscode.workspace.getConfiguration("irlint").get<string>("path", "");
  const candidates = setting ? named(setting) : [...inEnvironment(await selectedPython()), ...onPath()];
  const found = candidates.find((file) => isProgram(file) && isTrusted(file, setting));
  if (found) {
    return found;
  }
  throw new Error(
    setting
      ? `\`irlint.path\` is ${setting}, which is not a program that can be run here.`
      : `irlint was not found. ${HOW_TO_INSTALL}`,
  );
}

function named(setting: string): string[] {
  if (path.basename(setting) === setting) {
    return onPath(setting === "irlint" ? NAME : setting);
  }
  const expanded = setting
    .replace(/^~(?=[/\\])/, os.homedir)
    .replace("${workspaceFolder}", workingFolder);
  return [path.resolve(workingFolder(), expanded)];
}

function inEnvironment(python: string | undefined): string[] {
  if (!python) {
    return [];
  }
  const folder = fs.statSync(python).isDirectory() ? python : path.dirname(python);
  return ["", "bin", "Scripts"].map((below) => path.join(folder, below, NAME));
}

function onPath(name = NAME): string[] {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  return folders.filter((folder) => path.isAbsolute(folder)).map((f) => path.join(f, name));
}

function isProgram(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** PATH can lead into the workspace, as when its environment was activated in a shell. */
function isTrusted(file: string, setting: string): boolean {
  const inWorkspace = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(file));
  return vscode.workspace.isTrusted || !inWorkspace || file === setting;
}
