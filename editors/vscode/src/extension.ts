import * as vscode from "vscode";

import { registerModelView } from "./model";
import { pythonEnvironments } from "./program";
import { Server } from "./server";
import { pickTarget, StatusItem } from "./status";
import { offerValidateOnSave, showSource, validate, VALIDATE } from "./validate";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server: Server = new Server({
    handleDiagnostics(uri, diagnostics, next) {
      next(uri, diagnostics);
      if (uri.toString() === vscode.window.activeTextEditor?.document.uri.toString()) {
        void status.update();
      }
    },
    executeCommand: (command, args, next): unknown =>
      command === VALIDATE ? validate(server, args[0] as string) : next(command, args),
  });
  const status = new StatusItem(server, () => offerValidateOnSave(context.globalState));
  running = server;

  async function followPython(): Promise<void> {
    const environments = await pythonEnvironments();
    environments?.onDidChangeActiveEnvironmentPath(() => server.restart(), null, context.subscriptions);
  }

  context.subscriptions.push(
    server.log,
    status,
    registerModelView(server),
    server.onDidRestart(() => status.update()),
    vscode.window.onDidChangeActiveTextEditor(() => status.update()),
    vscode.commands.registerCommand("irlint.restart", () => server.restart()),
    vscode.commands.registerCommand("irlint.showLog", () => server.log.show()),
    vscode.commands.registerCommand("irlint.pickTarget", () => pickTarget(server)),
    vscode.commands.registerCommand("irlint.validateFile", () => validate(server)),
    vscode.commands.registerCommand("irlint.openSource", showSource),
    vscode.workspace.onDidGrantWorkspaceTrust(() => Promise.all([followPython(), server.restart()])),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("irlint.path")) {
        await server.restart();
      } else if (event.affectsConfiguration("irlint")) {
        await server.sendSettings();
      }
    }),
  );
  void followPython();
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
