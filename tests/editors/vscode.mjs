// Uses the extension as a person would. Arguments: Chromium, code-server's address, the project.
// With SCREENSHOT set to a path, it also takes the picture for the documentation.

import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(new URL("../../editors/vscode/", import.meta.url));
const [executablePath, address, project] = process.argv.slice(2);

const browser = await require("playwright-core").chromium.launch({
  executablePath,
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ],
});
const page = await browser.newPage({ viewport: { width: 1040, height: 800 } });
page.setDefaultTimeout(Number(process.env.PATIENCE ?? 120_000));

const find = (selector, hasText) => page.locator(selector, { hasText }).first();
const appears = (selector, text) => find(selector, text).waitFor({ state: "attached" });
const goes = (selector, text) => find(selector, text).waitFor({ state: "detached" });
const open = (name) => find(".explorer-folders-view .label-name", name).click();
const hasRun = (program) => fs.existsSync(`${project}/../${program}`);

async function eventually(holds, failure) {
  for (let waited = 0; !(await holds()); waited++) {
    assert(waited < 600, failure);
    await page.waitForTimeout(100);
  }
}

const runs = (program) => eventually(() => hasRun(program), `the ${program} program was not run`);

/** Whether a word is coloured unlike its line. The editor colours a line some time after showing it. */
function isHighlighted(word) {
  return find(".view-line span span", word).evaluate(
    (span) =>
      span.isConnected &&
      getComputedStyle(span).color !== getComputedStyle(span.closest(".view-line")).color,
  );
}

/** Repeats an action that the editor ignores while it is not yet ready for it. */
async function insist(action, selector, text) {
  for (let attempt = 1; ; attempt++) {
    await action();
    try {
      return await find(selector, text).waitFor({ timeout: 5000 });
    } catch (error) {
      assert(attempt < 20, error);
      await page.keyboard.press("Escape");
    }
  }
}

async function choose(text) {
  await page.keyboard.type(text);
  await appears(".quick-input-list .monaco-list-row.focused", text);
  await page.keyboard.press("Enter");
}

async function command(title) {
  await insist(() => page.keyboard.press("F1"), ".quick-input-widget");
  await choose(title);
}

const steps = {
  async "a finding appears in an untrusted workspace, whose own programs are not run"() {
    await page.goto(`${address}/?folder=${encodeURIComponent(project)}`);
    await open("kernel.py");
    await appears(".squiggly-error");
    await appears(".statusbar-item", "Restricted Mode");
    assert(!hasRun("named") && !hasRun("selected"));
    assert.equal(await page.locator(".notification-list-item", { hasText: "real compiler" }).count(), 0);
  },

  async "hints, the lens and the status item show what is known"() {
    await appears(".codelens-decoration", /96\sthreads/);
    await appears(".view-line", /alloc_shared.*4\sKiB/);
    await appears(".statusbar-item", "TileLang 0.1.10 for sm_80");
  },

  async "once the workspace is trusted, its own program is run"() {
    await find(".statusbar-item", "Restricted Mode").click();
    await find(".workspace-trust-editor .monaco-button", /^Trust/).click();
    await goes(".statusbar-item", "Restricted Mode");
    await find(".monaco-modal-editor-block .codicon-close:visible").click();
    await open("kernel.py");
    await appears(".squiggly-error");
    await appears(".statusbar-item", "TileLang 0.1.10 for sm_80");
    await runs("named");
  },

  async "validate on save is offered, and the choice is kept with the user"() {
    if (process.env.HAS_TILELANG) {
      await command("Notifications: Show Notifications");
      await find(".notifications-center .monaco-button", "Validate on Save").click();
      const own = `${project}/../user`;
      const files = () => [`${own}/User/settings.json`, `${own}/Machine/settings.json`].filter(fs.existsSync);
      const isKept = () => files().some((file) => fs.readFileSync(file, "utf8").includes("validateOnSave"));
      await eventually(isKept, "the choice was not kept");
      assert(!fs.readFileSync(`${project}/.vscode/settings.json`, "utf8").includes("validateOnSave"));
      await page.keyboard.press("Escape");
    }
  },

  async "the quick fix applies and the finding clears"() {
    await page.keyboard.press("Control+b");
    await insist(() => page.keyboard.press("Control+Shift+m"), ".markers-panel", "96 threads");
    await find(".view-line", "T.Parallel").getByText("Parallel").click();
    await insist(() => page.keyboard.press("Control+."), ".action-widget", "128 threads");
    if (process.env.SCREENSHOT) {
      await page.screenshot({ path: process.env.SCREENSHOT });
    }
    await page.keyboard.press("Enter");
    await goes(".squiggly-error");
    await appears(".view-line", /😋.*threads=128\)/);
    await page.keyboard.press("Control+b");
    await appears(".codelens-decoration", /128\sthreads/);
  },

  async "a save brings the real compiler's figures and its source"() {
    if (process.env.HAS_TILELANG) {
      const config = `${project}/irlint.toml`;
      const original = fs.readFileSync(config, "utf8");
      fs.writeFileSync(config, original.replace("0.1.10", "0.1.16"));
      await appears(".statusbar-item", "TileLang 0.1.16");
      await page.keyboard.press("Control+s");
      await appears(".codelens-decoration", /compiled\sfor\ssm_80/);
      await insist(() => command("irlint: Show Generated Source"), ".tab", ".cu");
      fs.writeFileSync(config, original);
      await open("kernel.py");
      await appears(".statusbar-item", "TileLang 0.1.10");
    }
  },

  async "the target picker changes the target"() {
    await insist(() => find(".statusbar-item", "TileLang").click(), ".quick-input-title", "select");
    await choose("Target");
    await appears(".quick-input-title", "target");
    await choose("sm_86");
    const isKept = () => fs.readFileSync(`${project}/.vscode/settings.json`, "utf8").includes("sm_86");
    await eventually(isKept, "the target was not kept");
    await appears(".statusbar-item", "TileLang 0.1.10 for sm_86");
    await appears(".codelens-decoration", /99\sKiB/);
  },

  async "a file that is not open has its findings, and a rule's name opens its page"() {
    await insist(() => command("Problems: Focus on Problems View"), ".markers-panel");
    await page.getByPlaceholder("Filter").first().fill("256 KiB");
    await appears(".markers-panel .monaco-list-row", "closed.py");
    await find(".markers-panel .monaco-list-row a", "tilelang/shared-memory").click();
    await appears(".view-line", /more\sshared\smemory\sthan/);
    await page.keyboard.press("Control+j");
  },

  async "a click on a lens lists the instances"() {
    await open("gemm.py");
    await find(".codelens-decoration a", /32\sKiB/).click();
    await appears(".quick-input-list .monaco-list-row", /block_K=32.*gemm.py:27/);
    await page.keyboard.press("Escape");
  },

  async "typing brings completion and signature help, and no finding"() {
    await find(".view-line", "T.clear").click({ position: { x: 600, y: 5 } });
    await page.evaluate(() => {
      const look = () => (window.flashed ||= document.querySelector(".squiggly-error") !== null);
      new MutationObserver(look).observe(document.body, { subtree: true, childList: true });
    });
    await page.keyboard.type("\nT.fil", { delay: 200 });
    await appears(".suggest-widget .monaco-list-row", "fill");
    await page.keyboard.type("l(c, ", { delay: 200 });
    await appears(".parameter-hints-widget", "T.fill(buffer, value");
    await page.keyboard.type("1)", { delay: 200 });
    await page.keyboard.press("Control+s");
    await eventually(() => fs.readFileSync(`${project}/gemm.py`, "utf8").includes("T.fill(c, 1)\n"), "not saved");
    assert(!(await page.evaluate(() => window.flashed)), "a finding was shown");
  },

  async "a notebook's cells have findings and lenses"() {
    await open("cells.ipynb");
    await appears(".notebook-editor .squiggly-error");
    await appears(".notebook-editor .codelens-decoration", /96\sthreads/);
  },

  async "a tuning database opens as JSON Lines"() {
    await open("database_tuning_record.json");
    await appears(".statusbar-item", "JSON Lines");
  },

  async "a binary model is fixed from its text, with a backup"() {
    const original = fs.readFileSync(`${project}/unsorted.onnx`);
    await open("unsorted.onnx");
    await appears(".view-line", "raised");
    await appears(".squiggly-error");
    await find(".codelens-decoration a", "Fix").click();
    await appears(".quick-input-title", "backup");
    await page.keyboard.press("Enter");
    await goes(".squiggly-error");
    const backup = fs.readdirSync(project).find((name) => /^unsorted\.onnx./.test(name));
    assert.deepEqual(fs.readFileSync(`${project}/${backup}`), original);
  },

  async "a binary model opens as highlighted text with its finding on the node"() {
    await open("model.onnx");
    await appears(".view-line", "Cos");
    await appears(".squiggly-error");
    await insist(() => page.keyboard.press("F8"), ".marker-widget", "cv181x");
    await eventually(() => isHighlighted(/^Cos$/), "no highlighting");
    assert(!(await find(".view-lines").innerText()).includes("0.4375"));
  },

  async "the model is still there after a reload"() {
    await page.waitForTimeout(6000); // the browser stores its tabs every five seconds
    await page.reload();
    await appears(".view-line", "Cos");
    await appears(".squiggly-error");
  },

  async "the Validate lens reaches the runner, which has no TPU-MLIR"() {
    await open("text.onnxtxt");
    await find(".codelens-decoration a", "Validate").click();
    await appears(".notification-list-item", "irlint: validating");
    await appears(".notification-list-item", /no verdict.*TPU-MLIR/i);
  },

  async "a program that is not irlint is explained, once"() {
    await command("Notifications: Clear All Notifications");
    fs.writeFileSync(`${project}/.vscode/irlint`, "#!/bin/sh\nexit 1\n");
    await command("irlint: Restart Server");
    await appears(".notification-list-item", "does not answer as irlint does");
    assert.equal(await page.locator(".notification-list-item").count(), 1);
  },

  async "with no setting, the program comes from the selected Python environment"() {
    fs.writeFileSync(`${project}/.vscode/settings.json`, '{"irlint.trace.server": "messages"}');
    await runs("selected");
  },

  async "the trace has the time of each check"() {
    await open("kernel.py");
    const log = () => fs.globSync(`${project}/../user/logs/**/irlint.log`).map((file) => fs.readFileSync(file, "utf8"));
    await eventually(() => log().some((text) => /checked kernel.py in \d+ ms/.test(text)), "nothing was traced");
  },

  async "with no irlint anywhere, one click installs the extension's own"() {
    fs.rmSync(`${project}/.env/bin/irlint`);
    fs.rmSync(`${project}/../bin/irlint`);
    await command("irlint: Restart Server");
    await appears(".statusbar-item", "irlint");
    await find(".notification-list-item .monaco-button", "Install").click();
    await open("closed.py");
    await appears(".codelens-decoration", /256\sKiB/);
  },
};

try {
  for (const [name, step] of Object.entries(steps)) {
    console.log(`${process.uptime().toFixed()} s: ${name}`);
    await step();
  }
  console.log("all steps passed");
} catch (error) {
  await page.screenshot({ path: `${project}/../failure.png` });
  console.log(`see ${project}/../failure.png`);
  throw error;
} finally {
  await browser.close();
}
