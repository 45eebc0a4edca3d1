/** The status item, which shows the releases and targets in force. */

import * as vscode from "vscode";

import { DOCUMENTS, type Server } from "./server";

interface Toolchain {
  title: string;
  releases: string;
  origin: string;
  targets: string[];
  targetOrigin: string;
  knownTargets: string[];
}

interface Status {
  toolchains: Toolchain[];
  canValidate: boolean;
  problem: string | null;
}

export class StatusItem implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right, 99);
  private updates = 0;

  constructor(
    private readonly server: Server,
    private readonly onToolchain: () => Promise<void>,
  ) {
    this.item.name = "irlint";
  }

  async update(): Promise<void> {
    const update = ++this.updates;
    const status = await activeStatus(this.server);
    if (update !== this.updates) {
      return;
    }
    if (status?.canValidate) {
      void this.onToolchain();
    }
    const problem = this.server.problem ?? status?.problem;
    const toolchains = status?.toolchains ?? [];
    if (problem) {
      this.show("$(warning) irlint", problem, this.server.problem ? "irlint.restart" : "irlint.showLog");
    } else if (toolchains.length > 0) {
      const text = toolchains.length > 2 ? toolchains.map((t) => t.title) : toolchains.map(summary);
      this.show(text.join(", "), toolchains.flatMap(explain).join("\n"), "irlint.pick");
    } else {
      this.item.hide();
    }
  }

  dispose(): void {
    this.item.dispose();
  }

  private show(text: string, tooltip: string, command: string): void {
    Object.assign(this.item, { text, tooltip, command });
    this.item.show();
  }
}

async function activeStatus(server: Server): Promise<Status | undefined> {
  const client = await server.client();
  const document = vscode.window.activeTextEditor?.document;
  if (!client || !document || !vscode.languages.match(DOCUMENTS, document)) {
    return undefined;
  }
  const textDocument = client.code2ProtocolConverter.asTextDocumentIdentifier(document);
  return client.sendRequest<Status>("irlint/status", { textDocument }).catch(() => undefined);
}

function summary({ title, releases, targets }: Toolchain): string {
  return `${title} ${releases}` + (targets.length > 0 ? ` for ${targets.join(", ")}` : "");
}

function explain(toolchain: Toolchain): string[] {
  const lines = [`${toolchain.title} ${toolchain.releases}: from ${toolchain.origin}`];
  if (toolchain.targets.length > 0) {
    lines.push(`Target ${toolchain.targets.join(", ")}: from ${toolchain.targetOrigin}`);
  } else if (toolchain.knownTargets.length > 0) {
    lines.push("Any target: click to select one");
  }
  return lines;
}
