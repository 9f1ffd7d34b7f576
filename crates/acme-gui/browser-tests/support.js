// A real `acme-drive gui` in a scratch folder, and a real Chromium to look at it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

/** @import {Browser, Page} from "playwright-core" */
/** @import {TestContext} from "node:test" */

const root = fileURLToPath(new URL("../../..", import.meta.url));
const executables = path.resolve(
  root,
  process.env.ACME_BIN ?? path.join(process.env.CARGO_TARGET_DIR ?? "target", "debug"),
);
const env = { ...process.env, PATH: executables + path.delimiter + process.env.PATH };

// Each test adds a listener that removes its folder.
process.setMaxListeners(0);

export const FMIN = fs.readFileSync(path.join(root, "benchmarks/fmin/fmin.iloc"), "utf8");

export function launchBrowser() {
  const name = process.env.ACME_CHROMIUM ?? "chromium";
  const executablePath = execFileSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, chromiumSandbox: process.getuid?.() !== 0, args: ["--disable-gpu"] });
}

/**
 * Serves `work`, a new folder that holds `files`, until the test ends. Its parent is the test's own too.
 * @param {TestContext} test
 * @param {Record<string, string>} files
 * @param {string[]} args
 */
export async function serve(test, files, ...args) {
  const work = path.join(fs.mkdtempSync(path.join(os.tmpdir(), "acme-gui-")), "work");
  fs.mkdirSync(work);
  const at = (/** @type {string} */ name) => path.join(work, name);
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(at(name)), { recursive: true });
    fs.writeFileSync(at(name), text);
  }
  const launch = async () => {
    const server = spawn("acme-drive", ["gui", ...args], { cwd: work, env, stdio: ["ignore", "pipe", "ignore"] });
    const exited = once(server, "exit");
    const quit = async () => {
      server.kill("SIGINT");
      await exited;
    };
    test.after(quit);
    const [line] = await Promise.race([once(server.stdout, "data"), exited]);
    assert.match(String(line), /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/\n$/);
    return { url: String(line).trim(), pid: server.pid, quit };
  };
  const first = await launch();
  process.on("exit", () => fs.rmSync(path.dirname(work), { recursive: true, force: true }));
  return {
    ...first,
    launch,
    at,
    read: (/** @type {string} */ name) => fs.readFileSync(at(name), "utf8"),
    shell: (/** @type {string} */ line) =>
      execFileSync("sh", ["-c", line], { cwd: work, env, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 }),
  };
}

/**
 * Opens a page, and fails the test if a script breaks, the page's policy is violated or another host is asked.
 * @param {TestContext} test
 * @param {Browser} browser
 * @param {string} url
 */
export async function open(test, browser, url) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
  page.on("request", (sent) => new URL(sent.url()).origin === new URL(url).origin || faults.push(sent.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  page.setDefaultTimeout(60_000);
  await page.goto(url);
  if (url.startsWith("http")) await page.locator("nav [aria-current]").waitFor();
  return page;
}

/** @type {(page: Page, name: string) => Promise<void>} */
export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/** @type {(page: Page, selector: string, hasText: string | RegExp) => Promise<void>} */
export const see = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

/** @type {(page: Page, selector: string) => Promise<number>} */
export const numberIn = async (page, selector) => Number((await page.innerText(selector)).replaceAll(",", ""));

/**
 * @param {Page} page
 * @param {string} name The button's, less the word for its arrow.
 */
export async function downloaded(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, `Download ${name}`)]);
  return fs.readFileSync(await file.path(), "utf8");
}
