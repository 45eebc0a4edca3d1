/** Starts, configures and stops the language server. */

import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  LanguageClient,
  type LanguageClientOptions,
  type Middleware,
  RevealOutputChannelOn,
} from "vscode-languageclient/node";

import { answerQuestions } from "./choices";
import type { OwnEnvironment } from "./install";
import { findProgram, NotInstalled, selectedPython, workingFolder } from "./program";

export const MODEL_SCHEME = "irlint-model";

export const DOCUMENTS = [
  ...["python", "onnx-text", "json", "jsonl"].flatMap((language) => [
    { scheme: "file", language },
    { scheme: "untitled", language },
  ]),
  { scheme: "file", pattern: "**/*.{textproto,txtpb,pbtxt,prototxt}" },
  { scheme: "vscode-notebook-cell", language: "python" },
  { scheme: MODEL_SCHEME },
];

export class Server {
  readonly log = vscode.window.createOutputChannel("irlint", { log: true });
  /** Why the server is not running. */
  problem: string | undefined;

  private readonly started = new vscode.EventEmitter<LanguageClient | undefined>();
  readonly onDidRestart = this.started.event;
  private current: Promise<LanguageClient | undefined> = Promise.resolve(undefined);

  constructor(
    private readonly own: OwnEnvironment,
    private readonly middleware: Middleware,
  ) {}

  /** Waits for a start that is under way. */
  async client(): Promise<LanguageClient | undefined> {
    const client = await this.current;
    return client?.isRunning() ? client : undefined;
  }

  async restart(): Promise<void> {
    this.current = this.stop().then(() => this.start());
    this.started.fire(await this.current);
  }

  async install(): Promise<void> {
    try {
      await this.own.install();
    } catch (error) {
      this.log.error(String((error as Error).cause ?? error));
      void vscode.window.showErrorMessage((error as Error).message);
      return;
    }
    await this.restart();
  }

  /** Runs one of the server's commands on the document that is being edited. */
  async onActive(command: string, ...more: string[]): Promise<void> {
    const uri = vscode.window.activeTextEditor?.document.uri;
    const client = await this.client();
    if (client && uri) {
      await vscode.commands.executeCommand(command, client.code2ProtocolConverter.asUri(uri), ...more);
    } else {
      void vscode.window.showWarningMessage(this.problem ?? "irlint: open a file first.");
    }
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
      const command = await findProgram(this.own.folder);
      this.log.info(`Starting ${command}`);
      const program = { command, args: ["server"], options: { cwd: workingFolder() } };
      const client = new LanguageClient("irlint", "irlint", program, await this.options());
      await client.start();
      answerQuestions(client);
      return client;
    } catch (error) {
      this.problem = error instanceof Error ? error.message : String(error);
      this.log.error(this.problem);
      void offerHelp(this.problem, error instanceof NotInstalled);
      return undefined;
    }
  }

  private async options(): Promise<LanguageClientOptions> {
    return {
      documentSelector: DOCUMENTS,
      initializationOptions: await settings(),
      middleware: { ...this.middleware, workspace: { configuration: async () => [await settings()] } },
      outputChannel: this.log,
      traceOutputChannel: tracing(this.log),
      revealOutputChannelOn: RevealOutputChannelOn.Never,
    };
  }
}

/** The client traces only into a log whose level is Trace, which no extension can set. */
function tracing(log: vscode.LogOutputChannel): vscode.LogOutputChannel {
  const isOn = vscode.workspace.getConfiguration("irlint").get("trace.server") !== "off";
  return Object.create(log, {
    logLevel: { value: isOn ? vscode.LogLevel.Trace : vscode.LogLevel.Off },
    onDidChangeLogLevel: { value: new vscode.EventEmitter<vscode.LogLevel>().event },
    trace: { value: (message: string) => log.info(message) },
  }) as vscode.LogOutputChannel;
}

async function settings(): Promise<Record<string, unknown>> {
  const own = vscode.workspace.getConfiguration("irlint");
  const keys = ["toolchain", "target", "inlayHints", "codeLens", "checkWorkspace", "runner", "validateOnSave"];
  const values = Object.fromEntries(keys.map((key) => [key, own.get(key)]));
  return { ...values, trusted: vscode.workspace.isTrusted, python: await selectedPython() };
}

async function offerHelp(problem: string, canInstall: boolean): Promise<void> {
  const remedy = canInstall ? "Install" : "Try Again";
  const choice = await vscode.window.showWarningMessage(problem, remedy, "Open Settings");
  if (choice === "Open Settings") {
    await vscode.commands.executeCommand("workbench.action.openSettings", "irlint.path");
  } else if (choice) {
    await vscode.commands.executeCommand(canInstall ? "irlint.install" : "irlint.restart");
  }
}
