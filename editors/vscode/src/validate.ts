/** Sends a document to the real toolchain, which runs the user's code. */

import * as vscode from "vscode";
import { ExecuteCommandRequest } from "vscode-languageclient/node";

import type { Server } from "./server";

export const VALIDATE = "irlint.validate";
const OFFERED = "offeredValidateOnSave";

/** Asks once. The answer is kept with the user, and no workspace can give it. */
export async function offerValidateOnSave(state: vscode.Memento): Promise<void> {
  const settings = vscode.workspace.getConfiguration("irlint");
  const isSet = settings.inspect("validateOnSave")?.globalValue !== undefined;
  if (!vscode.workspace.isTrusted || isSet || state.get(OFFERED)) {
    return;
  }
  void state.update(OFFERED, true);
  const question = "irlint can ask the real compiler whenever you save a kernel. This runs that file's code.";
  if ((await vscode.window.showInformationMessage(question, "Validate on Save", "No")) === "Validate on Save") {
    await settings.update("validateOnSave", true, vscode.ConfigurationTarget.Global);
  }
}

export async function validate(server: Server, uri?: string): Promise<void> {
  if (!vscode.workspace.isTrusted) {
    void vscode.window.showWarningMessage("irlint: Validate runs code, so it needs a trusted workspace.");
    return;
  }
  const client = await server.client();
  const active = vscode.window.activeTextEditor?.document.uri;
  uri ??= active && client?.code2ProtocolConverter.asUri(active);
  if (!client || !uri) {
    void vscode.window.showWarningMessage(server.problem ?? "irlint: open a file to validate.");
    return;
  }
  // The scope of this setting keeps a workspace from choosing it.
  const runner = vscode.workspace.getConfiguration("irlint").get<string>("runner", "");
  const params = { command: VALIDATE, arguments: runner ? [uri, runner] : [uri] };
  const location = vscode.ProgressLocation.Notification;
  await vscode.window.withProgress(
    { location, title: "irlint: validating", cancellable: true },
    async (_, token) => {
      try {
        await client.sendRequest(ExecuteCommandRequest.type, params, token);
      } catch (error) {
        if (!token.isCancellationRequested) {
          throw error;
        }
      }
    },
  );
}
