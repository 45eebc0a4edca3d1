/** Opens a binary ONNX model as read-only text. */

import * as vscode from "vscode";

import { MODEL_SCHEME, type Server } from "./server";

export function registerModelView(server: Server): vscode.Disposable {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  const text: vscode.TextDocumentContentProvider = {
    onDidChange: changed.event,
    provideTextDocumentContent: (uri) => modelText(server, uri),
  };
  // Only a custom editor can claim a binary file. This one hands over to the text editor at once.
  const redirect: vscode.CustomReadonlyEditorProvider = {
    openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
    resolveCustomEditor: ({ uri }, panel) => void showAsText(uri, panel),
  };
  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(MODEL_SCHEME, text),
    vscode.window.registerCustomEditorProvider("irlint.model", redirect),
    server.onDidRestart((client) => {
      client?.onRequest("workspace/textDocumentContent/refresh", ({ uri }: { uri: string }) => {
        changed.fire(vscode.Uri.parse(uri));
        return null;
      });
      const views = vscode.workspace.textDocuments.filter((d) => d.uri.scheme === MODEL_SCHEME);
      views.forEach((view) => changed.fire(view.uri));
    }),
  );
}

async function modelText(server: Server, uri: vscode.Uri): Promise<string> {
  const client = await server.client();
  if (!client) {
    return `# ${server.problem ?? "The irlint server is not running."}\n`;
  }
  const params = { uri: client.code2ProtocolConverter.asUri(uri) };
  return (await client.sendRequest<{ text: string }>("workspace/textDocumentContent", params)).text;
}

async function showAsText(file: vscode.Uri, panel: vscode.WebviewPanel): Promise<void> {
  if (file.scheme !== "file") {
    panel.webview.html = "irlint shows only models that are files on disk.";
    return;
  }
  const { viewColumn } = panel;
  const document = await vscode.workspace.openTextDocument(file.with({ scheme: MODEL_SCHEME }));
  await vscode.window.showTextDocument(document, { viewColumn, preview: false });
  panel.dispose();
}
