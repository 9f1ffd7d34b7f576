import assert from "node:assert/strict";
import fs from "node:fs";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { FMIN, downloaded, launchBrowser, numberIn, open, press, see, serve } from "./support.js";

const browser = await launchBrowser();
after(() => browser.close());

const PAST_A_HUNDRED = /\d\d\d/;

test("a newcomer searches an example, and gets what the shown command gets", async (t) => {
  const { url, shell, read } = await serve(t, {});
  const page = await open(t, browser, url);
  await press(page, "Start");
  await see(page, "#problem", "choose a program");

  await page.getByLabel("Bundled example").selectOption("fmin/fmin.iloc");
  await page.getByLabel("Algorithm").selectOption("genetic");
  await page.getByLabel("Population").fill("20");
  await press(page, "2005 paper");
  await page.getByRole("checkbox", { name: "peel", exact: true }).uncheck();
  await page.getByLabel("Maximum evaluations").fill("120");
  await see(page, "#command", /--population 20 --max-evals 120 --passes :[a-oq-z]{15}$/);
  const command = await page.innerText("#command");
  await press(page, "Start");
  await see(page, "#verdict", "Verified");

  const expected = JSON.parse(shell(`${command} --out elsewhere --no-native --json`));
  assert.equal(await numberIn(page, "#best"), expected.best);
  assert.equal(await numberIn(page, "#evaluations"), 120);
  assert.equal(await page.innerText("#ratio"), (expected.best / expected.standard).toFixed(3));
  const chips = await page.locator("#sequence li").allTextContents();
  assert.equal(chips.map((chip) => chip.slice(1)).join(), expected.sequence);
  assert.equal(await downloaded(page, "ILOC"), read("elsewhere/best.iloc"));
  assert.equal(await downloaded(page, "C"), read("elsewhere/best.c"));
  const script = await downloaded(page, "Pipeline");
  assert.equal(shell(`set -- acme-out/examples/fmin/fmin.iloc\n${script}`), read("elsewhere/best.iloc"));
  assert.match(await downloaded(page, "Report"), /What each pass contributed/);

  await press(page, "Start anew");
  await see(page, "#runs", /genetic, seed 1: .* after 120genetic, seed 2: .* after 120/);
  await see(page, "#verdict", "Verified");

  await page.getByLabel("Destination").fill("third");
  await page.getByLabel("Existing database").fill("elsewhere");
  await see(page, "#command", "acme-drive db merge third elsewhere && ");
  await press(page, "Start");
  await see(page, "#messages", "resuming: the database has 120 scores");
});

test("a search outlives its page, stops, and resumes even after the server has ended", async (t) => {
  const { url, shell, quit, launch } = await serve(t, { "fmin.iloc": FMIN }, "fmin.iloc");
  /** @returns {number[]} */
  const stored = () =>
    JSON.parse(shell("acme-drive db list acme-out/fmin --json")).map((/** @type {any} */ row) => row.evaluations);
  let page = await open(t, browser, url);
  await page.getByText("Advanced", { exact: true }).click();
  await page.getByLabel("Other options").fill("--no-native --jobs 1");
  await page.getByLabel("Maximum evaluations").fill("100000000");
  await page.keyboard.press("Enter");
  await see(page, "#evaluations", PAST_A_HUNDRED);
  await page.locator("#graph canvas").waitFor();
  const early = await numberIn(page, "#evaluations");

  await page.reload();
  await see(page, "#phase", "searching");
  await page.close();
  page = await open(t, browser, url);
  assert.equal(await page.getByLabel("Maximum evaluations").inputValue(), "100000000");
  assert.ok((await numberIn(page, "#evaluations")) > early);

  await page.locator("#stop").press("Enter");
  await see(page, "#phase", "told to stop");
  await see(page, "#verdict", "Verified");
  const [first, best] = [await numberIn(page, "#evaluations"), await numberIn(page, "#best")];
  assert.deepEqual(stored(), [first]);

  // The focus has moved on to Resume.
  await page.keyboard.press("Enter");
  await see(page, "#messages", `resuming: the database has ${first} scores`);
  await see(page, "#evaluations", PAST_A_HUNDRED);
  const second = await numberIn(page, "#evaluations");
  await quit();
  await see(page, "#offline", "does not answer");
  assert.ok(stored()[1] >= second);

  page = await open(t, browser, (await launch()).url);
  assert.equal(await numberIn(page, "#best"), best);
  const total = stored()[0] + stored()[1];
  await page.getByText("Advanced", { exact: true }).click();
  await page.getByLabel("Other options").fill("--no-native --jobs 1");
  await page.getByLabel("Maximum evaluations").fill("50");
  await press(page, "Resume");
  await see(page, "#runs", `after ${(total + 50).toLocaleString("en-US")}`);
  assert.equal(await page.locator("#runs .run").count(), 1);
});

test("mistakes and broken programs are explained beside the buttons", async (t) => {
  const files = {
    "bad.c": "int main(void) { return missing; }\n",
    "crash.c": "int *p; int main(void) { return *p; }\n",
  };
  const page = await open(t, browser, (await serve(t, files, "bad.c")).url);
  await page.getByLabel("Number of passes").fill("many");
  await see(page, "#problem", "invalid value 'many'");
  assert.equal(await page.getByLabel("Number of passes").getAttribute("aria-invalid"), "true");
  await page.getByLabel("Number of passes").fill("");
  await press(page, "None");
  await see(page, "#problem", "at least one transform");
  await press(page, "All");
  await press(page, "Start");
  await see(page, "#problem", /bad\.c:1:25: .*missing[^]*then press Start/);
  await page.getByLabel("Program", { exact: true }).fill("crash.c");
  await press(page, "Start");
  await see(page, "#problem", /before any optimization[^]*If it lacks input/);
  assert.ok(await page.locator("#delivery").isHidden());
});

test("the explorer's counts are those of real runs", async (t) => {
  const { url, shell, read } = await serve(t, { "fmin.iloc": FMIN }, "fmin.iloc");
  const page = await open(t, browser, url);
  await page.getByRole("link", { name: "Pass explorer" }).click();
  await page.getByLabel("Sequence, by name").fill("po");
  await see(page, "#stages", /^\(input\)[^a-z]*peel[^a-z]*peephole[^a-z]*$/);
  const counted = ["cat", "peel", "peel | peephole"].map((pipeline) => {
    shell(`cat fmin.iloc | ${pipeline} | iloc-run --stats stats.json`);
    return JSON.parse(read("stats.json")).operations.toLocaleString("en-US");
  });
  assert.deepEqual(await page.locator("#stages .count").allTextContents(), counted);
  assert.ok((await page.locator("#diff .removed").count()) > 0);

  await page.locator("#stages :checked").press("ArrowUp");
  await page.keyboard.press("ArrowUp");
  await see(page, "#diff", "This is the input");
  await page.locator("#cfg .node").first().press("Enter");
  await see(page, "#blocks .block:focus", "entry");
  assert.equal(await page.locator("#cfg .node").count(), await page.locator("#blocks .block").count());
  const shades = await page
    .locator(".block")
    .evaluateAll((all) => all.map((at) => getComputedStyle(at).backgroundColor));
  assert.ok(new Set(shades).size > 1);

  await page.reload();
  await see(page, "#stages", "peephole");
  assert.equal(await page.getByLabel("Sequence, by name").inputValue(), "po");
  await page.getByLabel("Sequence, by name").fill("peel,wq");
  await see(page, "#explorer-problem", "`wq` is no pass's name");
});

test("hostile names stay text in the page, the command and the report", async (t) => {
  const markup = "<img src=x onerror=alert(1)>";
  const name = `-"${markup}' $(touch x) &amp;.iloc`;
  // It has a stack mark, so that it is not inlined and stays to be shown.
  const program = `.proc "${markup}"() -> i32\nstacksave => r3\nloadI 2 => r1\nsub r1, r1 => r2\nret r2\n.end
    .proc main() -> i32\ncall @"${markup}"() => r1: i32\nret r1\n.end\n`;
  const { url, shell, at } = await serve(t, { [name]: program });
  const page = await open(t, browser, url);
  await press(page, "Browse…");
  await press(page, name);
  await page.getByLabel("Destination").fill("out");
  await page.getByLabel("Maximum evaluations").fill("10");
  await press(page, "Start");
  await see(page, "#verdict", "Verified");
  assert.equal(JSON.parse(shell(`${await page.innerText("#command")} --json`)).program, name.slice(0, -5));
  assert.ok(!fs.existsSync(at("x")));
  await press(page, "Explore");
  await page.locator("#procedure option", { hasText: markup }).waitFor({ state: "attached" });
  assert.equal(await page.locator("img[onerror]").count(), 0);

  shell("acme-drive report out");
  const report = await open(t, browser, pathToFileURL(at("out/report.html")).href);
  assert.equal(await report.innerText("h1"), name.slice(0, -5));
  await see(report, "td", markup);
  assert.equal(await report.locator("img, script, link").count(), 0);
});

test("a report's shares add up to the gain, and are left out once the program has changed", async (t) => {
  const manifest = '[[train]]\nargs = ["5", "1e-8"]\n[[test]]\nargs = ["9", "1e-5"]\n';
  const { shell, at, read } = await serve(t, { "p/fmin.iloc": FMIN, "p/acme.toml": manifest });
  assert.throws(() => shell("acme-drive report p"), /p holds no finished search/);
  const result = JSON.parse(shell("acme-drive search p --out out --max-evals 60 --no-native --json"));
  assert.equal(shell("cd out && acme-drive report ."), "./report.html\n");

  const page = await open(t, browser, pathToFileURL(at("out/report.html")).href);
  /** @type {(title: string, column: number) => Promise<number[]>} */
  const numbers = async (title, column) => {
    const cells = page.locator("section", { hasText: title }).locator(`td:nth-child(${column})`);
    return (await cells.allTextContents()).map((text) => Number(text.replaceAll(",", "").replace("−", "-")));
  };
  for (const title of ["What each pass contributed", "What each procedure contributed"]) {
    const saved = (await numbers(title, 6)).reduce((sum, each) => sum + each);
    assert.equal(saved, result.unoptimized - result.best, title);
  }
  assert.deepEqual(await numbers("Training against test", 4), [result.runs[0].best, result.runs[1].best]);
  assert.equal(await page.locator("svg .run").count(), 1);

  fs.writeFileSync(at("p/acme.toml"), manifest.replace('"5"', '"6"'));
  assert.match(shell("acme-drive report out 2>&1"), /warning: .* has changed since the search/);
  assert.doesNotMatch(read("out/report.html"), /What each pass contributed/);
});

test("a report replays input that was piped to the search", async (t) => {
  const source = "int getchar(void);\nint main(void) { while (getchar() >= 0) {} }\n";
  const { shell, read } = await serve(t, { "count.c": source });
  for (const [index, flag] of ["", "--stdin /dev/stdin"].entries()) {
    shell(`echo some text | acme-drive search count.c ${flag} --out ${index} --max-evals 5 --no-native`);
    shell(`acme-drive report ${index}`);
    assert.match(read(`${index}/report.html`), /What each pass contributed/);
  }
});

test("another program's result is not shown, and an edited header is noticed", async (t) => {
  const source = '#include "n.h"\nint main(void) { volatile int sum = 0; for (int i = 0; i < N; i++) sum += i; }\n';
  const files = { "a/main.c": source, "a/n.h": "#define N 10\n", "b/main.c": source, "b/n.h": "#define N 20\n" };
  const { url, shell } = await serve(t, files, "b/main.c");
  shell("acme-drive search a/main.c --max-evals 5 --no-native --quiet");
  const page = await open(t, browser, url);
  await see(page, "#messages", /holds the result for .*a\/main\.c/);
  assert.equal(await page.innerText("#verdict"), "");

  const unoptimized = async () => {
    const form = await (await fetch(`${url}api/form`, { method: "POST" })).json();
    const body = JSON.stringify([form, { sequence: "" }]);
    const answer = await (await fetch(`${url}api/explore`, { method: "POST", body })).json();
    return answer.stages[0].total.operations;
  };
  const before = await unoptimized();
  shell("echo '#define N 2000' > b/n.h");
  assert.ok((await unoptimized()) > 50 * before);
});

test("a toolchain's search is shown like any other, and gives its Makefile", async (t) => {
  const source = "char unused[3000] = {1};\nint main(void) { return 0; }\n";
  const { url, read } = await serve(t, { "padded.c": source }, "padded.c");
  const page = await open(t, browser, url);
  await page.getByLabel("Toolchain").fill("llvm");
  await page.getByLabel("Objective").fill("size");
  await page.getByLabel("Maximum evaluations").fill("2");
  await see(page, "#command", /--toolchain llvm --objective size --max-evals 2$/);
  assert.equal(await page.locator("#transforms").isVisible(), false);
  await press(page, "Start");
  await see(page, "#verdict", "Verified");
  await see(page, "#sequence", "whole");
  assert.ok(Number(await page.innerText("#ratio")) < 0.5);
  assert.equal(await downloaded(page, "Makefile"), read("acme-out/padded-llvm-size/best.mk"));
  assert.match(await downloaded(page, "Report"), /distinct modules built/);
});

test("the graph is live under an objective of one's own", async (t) => {
  const manifest = "[objectives.lines]\ncommand = 'wc -l'\n";
  const { url } = await serve(t, { "p/fmin.iloc": FMIN, "p/acme.toml": manifest }, "p");
  const page = await open(t, browser, url);
  await page.getByLabel("Objective").fill("lines");
  await page.getByLabel("Algorithm").selectOption("random");
  await page.getByLabel("Maximum evaluations").fill("100000000");
  await press(page, "Start");
  await see(page, "#runs", /after [1-9]/);
  await see(page, "#phase", "searching");
});
