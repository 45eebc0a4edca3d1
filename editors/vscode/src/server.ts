/** Starts, configures and stops the language server. */

import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  LanguageClient,
  type LanguageClientOptions,
  type Middleware,
  RevealOutputChannelOn,
} from "vscode-languageclient/node";

import { findProgram, selectedPython, workingFolder } from "./program";

export const MODEL_SCHEME = "irlint-model";

export const DOCUMENTS = [
  ...["python", "onnx-text", "json", "jsonl"].flatMap((language) => [
    { scheme: "file", language },
    { scheme: "untitled", language },
  ]),
  { scheme: "file", pattern: "**/*.{textproto,txtpb,pbtxt,prototxt}" },
  { scheme: MODEL_SCHEME },
];

export class Server {
  readonly log = vscode.window.createOutputChannel("irlint", { log: true });
  /** Why the server is not running. */
  problem: string | undefined;

  private readonly started = new vscode.EventEmitter<LanguageClient | undefined>();
  readonly onDidRestart = this.started.event;
  private current: Promise<LanguageClient | undefined> = Promise.resolve(undefined);

  constructor(private readonly middleware: Middleware) {}

  /** Waits for a start that is under way. */
  async client(): Promise<LanguageClient | undefined> {
    const client = await this.current;
    return client?.isRunning() ? client : undefined;
  }

  async restart(): Promise<void> {
    this.current = this.stop().then(() => this.start());
    this.started.fire(await this.current);
  }

  async stop(): Promise<void> {
    const client = await this.current;
    await client?.dispose().catch((error) => this.log.warn(`Stopping: ${String(error)}`));
  }

  async sendSettings(): Promise<void> {
    const params = { settings: { irlint: await settings() } };
    await (await this.client())?.sendNotification(DidChangeConfigurationNotification.type, params);
  }

  private async start(): Promise<LanguageClient | undefined> {
    this.problem = undefined;
    try {
      const command = await findProgram();
      this.log.info(`Starting ${command}`);
      const program = { command, args: ["server"], options: { cwd: workingFolder() } };
      const client = new LanguageClient("irlint", "irlint", program, await this.options());
      await client.start();
      return client;
    } catch (error) {
      this.problem = error instanceof Error ? error.message : String(error);
      this.log.error(this.problem);
      void offerHelp(this.problem);
      return undefined;
    }
  }

  private async options(): Promise<LanguageClientOptions> {
    return {
      documentSelector: DOCUMENTS,
      initializationOptions: await settings(),
      middleware: this.middleware,
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
    };
  }
}

async function settings(): Promise<object> {
  const own = vscode.workspace.getConfiguration("irlint");
  const keys = ["toolchain", "target", "inlayHints", "codeLens", "runner"];
  const values = Object.fromEntries(keys.map((key) => [key, own.get(key)]));
  const validateOnSave = vscode.workspace.isTrusted && own.get("validateOnSave");
  return { ...values, validateOnSave, python: await selectedPython() };
}

async function offerHelp(problem: string): Promise<void> {
  const choice = await vscode.window.showWarningMessage(problem, "Open Settings", "Try Again");
  if (choice === "Open Settings") {
    await vscode.commands.executeCommand("workbench.action.openSettings", "irlint.path");
  } else if (choice) {
    await vscode.commands.executeCommand("irlint.restart");
  }
}
