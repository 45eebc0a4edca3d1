/** Opens a binary ONNX model as read-only text. */

import * as vscode from "vscode";

import { MODEL_SCHEME, type Server } from "./server";

/** VS Code reopens the files of a file system after a reload, but not a content provider's. */
class ModelTexts implements vscode.FileSystemProvider {
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changed.event;
  private time = Date.now();

  constructor(private readonly server: Server) {}

  refresh(uri: vscode.Uri): void {
    this.time++;
    this.changed.fire([{ type: vscode.FileChangeType.Changed, uri }]);
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    return Buffer.from(await modelText(this.server, uri));
  }

  stat = (): vscode.FileStat => ({ type: vscode.FileType.File, ctime: 0, mtime: this.time, size: 0 });
  watch = (): vscode.Disposable => vscode.Disposable.from();
  readDirectory = refuse;
  createDirectory = refuse;
  writeFile = refuse;
  delete = refuse;
  rename = refuse;
}

function refuse(): never {
  throw vscode.FileSystemError.NoPermissions();
}

export function registerModelView(server: Server): vscode.Disposable {
  const texts = new ModelTexts(server);
  // Only a custom editor can claim a binary file. This one hands over to the text editor at once.
  const redirect: vscode.CustomReadonlyEditorProvider = {
    openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
    resolveCustomEditor: ({ uri }, panel) => void showAsText(uri, panel),
  };
  return vscode.Disposable.from(
    vscode.workspace.registerFileSystemProvider(MODEL_SCHEME, texts, { isCaseSensitive: true, isReadonly: true }),
    vscode.window.registerCustomEditorProvider("irlint.model", redirect),
    server.onDidRestart((client) => {
      client?.onRequest("workspace/textDocumentContent/refresh", ({ uri }: { uri: string }) => {
        texts.refresh(vscode.Uri.parse(uri));
        return null;
      });
      const views = vscode.workspace.textDocuments.filter((d) => d.uri.scheme === MODEL_SCHEME);
      views.forEach((view) => texts.refresh(view.uri));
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
  if (!["file", MODEL_SCHEME].includes(file.scheme)) {
    panel.webview.html = "irlint shows only models that are files on disk.";
    return;
  }
  const { viewColumn } = panel;
  const document = await vscode.workspace.openTextDocument(file.with({ scheme: MODEL_SCHEME }));
  await vscode.window.showTextDocument(document, { viewColumn, preview: false });
  panel.dispose();
}
