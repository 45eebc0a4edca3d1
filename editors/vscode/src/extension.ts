import * as vscode from "vscode";

import { OwnEnvironment } from "./install";
import { registerModelView } from "./model";
import { pythonEnvironments } from "./program";
import { Server } from "./server";
import { StatusItem } from "./status";
import { offerValidateOnSave, validate, VALIDATE } from "./validate";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server: Server = new Server(new OwnEnvironment(context), {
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
    vscode.commands.registerCommand("irlint.install", () => server.install()),
    vscode.commands.registerCommand("irlint.pick", () => server.onActive("irlint.select")),
    vscode.commands.registerCommand("irlint.pickTarget", () => server.onActive("irlint.select", "target")),
    vscode.commands.registerCommand("irlint.recordFile", () => server.onActive("irlint.record")),
    vscode.commands.registerCommand("irlint.validateFile", () => validate(server)),
    vscode.commands.registerCommand("irlint.openSource", () =>
      server.onActive("irlint.showSource", String((vscode.window.activeTextEditor?.selection.active.line ?? 0) + 1)),
    ),
    vscode.workspace.onDidGrantWorkspaceTrust(() => Promise.all([followPython(), server.restart()])),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("irlint.path") || event.affectsConfiguration("irlint.trace")) {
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
