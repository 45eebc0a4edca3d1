/** Shows the server's questions as quick picks, and keeps what was selected. */

import * as vscode from "vscode";
import { type LanguageClient, ShowMessageRequest } from "vscode-languageclient/node";

export function answerQuestions(client: LanguageClient): void {
  // The client's own handler makes a button of each choice, and some lists are long.
  client.onRequest(ShowMessageRequest.type, async ({ message, actions = [] }) => {
    const items = actions.map((action) => {
      const [label = "", ...rest] = action.title.replaceAll("$(", "\\$(").split(" — ");
      return { label, detail: rest.join(" — "), action };
    });
    const chosen = await vscode.window.showQuickPick(items, { title: message, matchOnDetail: true });
    return chosen?.action ?? null;
  });
  client.onNotification("irlint/didSelect", async (selected: Record<string, string[]>) => {
    const settings = vscode.workspace.getConfiguration("irlint");
    const global = !vscode.workspace.workspaceFolders;
    for (const key of ["toolchain", "target"]) {
      if (String(settings.get(key)) !== String(selected[key])) {
        await settings.update(key, selected[key], global);
      }
    }
  });
}
