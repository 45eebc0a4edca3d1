/** The status item, which shows the releases and targets in force, and the target picker. */

import * as vscode from "vscode";

import { DOCUMENTS, type Server } from "./server";

interface Toolchain {
  title: string;
  releases: string;
  origin: string;
  targets: string[];
  targetOrigin: string;
  knownTargets: string[];
  products: Record<string, string[]>;
}

interface Status {
  toolchains: Toolchain[];
  otherTargets: string[];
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
      this.show("$(warning) irlint", problem, "irlint.showLog");
    } else if (toolchains.length > 0) {
      const text = toolchains.length > 2 ? toolchains.map((t) => t.title) : toolchains.map(summary);
      this.show(text.join(", "), toolchains.flatMap(explain).join("\n"), "irlint.pickTarget");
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

export async function pickTarget(server: Server): Promise<void> {
  const { toolchains = [], otherTargets = [] } = (await activeStatus(server)) ?? {};
  const known = new Set(toolchains.flatMap((toolchain) => toolchain.knownTargets));
  if (known.size === 0) {
    void vscode.window.showInformationMessage("irlint: no toolchain of this file has targets.");
    return;
  }
  const settings = vscode.workspace.getConfiguration("irlint");
  const unset = { label: "Default", description: "from comments and irlint.toml, as in CI" };
  const choices = [...known].map((label) => ({
    label,
    description: toolchains.some((t) => t.targets.includes(label)) ? "in force" : "",
    detail: toolchains.find((t) => t.products[label])?.products[label]?.join(", "),
  }));
  const options = { title: "irlint: target", matchOnDetail: true };
  const choice = await vscode.window.showQuickPick([unset, ...choices], options);
  if (choice) {
    // The targets of other toolchains stay.
    const targets = [...otherTargets];
    if (choice !== unset) {
      targets.push(choice.label);
    }
    const global = !vscode.workspace.workspaceFolders;
    await settings.update("target", targets, global);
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
