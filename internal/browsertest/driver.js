// The Node.js half of package browsertest. It reads one JSON request per line, runs it with puppeteer-core, and writes one
// JSON response per line.
/* global document -- in functions that run in the page */
import { createInterface } from "node:readline";
import puppeteer from "puppeteer-core";

/** @import { Browser, KeyInput, Page, Viewport } from "puppeteer-core" */

const TIMEOUT_MS = 90_000;

/** @type {Browser | undefined} */
let browser;
/** @type {{ page: Page, errors: string[], requestURLs: string[] }[]} */
const tabs = [];

/**
 * Starts the browser. Every request to an address other than loopback goes to proxyPort, which refuses it.
 * @param {string} name
 * @param {string} executablePath
 * @param {string} userDataDir
 * @param {number} proxyPort
 */
async function launchBrowser(name, executablePath, userDataDir, proxyPort) {
  const common = { executablePath, userDataDir, timeout: TIMEOUT_MS, acceptInsecureCerts: true };
  if (name === "firefox") {
    const extraPrefsFirefox = {
      "network.proxy.type": 1,
      "network.proxy.http": "127.0.0.1",
      "network.proxy.http_port": proxyPort,
      "network.proxy.ssl": "127.0.0.1",
      "network.proxy.ssl_port": proxyPort,
      "network.proxy.allow_bypass": false,
      "network.proxy.failover_direct": false,
      "network.dns.disabled": true,
      "network.trr.mode": 5,
      "network.captive-portal-service.enabled": false,
      "network.connectivity-service.enabled": false,
      "dom.w3c_touch_events.enabled": 1,
      "dom.ipc.processPrelaunch.enabled": false,
    };
    browser = await puppeteer.launch({ ...common, browser: "firefox", extraPrefsFirefox });
    return;
  }
  const args = ["--disable-gpu", "--disable-quic", "--disable-component-update", `--proxy-server=127.0.0.1:${proxyPort}`];
  if (process.getuid?.() === 0) {
    args.push("--no-sandbox");
  }
  browser = await puppeteer.launch({ ...common, args, pipe: true });
}

/**
 * Opens a blank page with its own cookies and storage, and returns its index in tabs.
 * @param {Viewport} viewport
 */
async function openPage(viewport) {
  const context = await /** @type {Browser} */ (browser).createBrowserContext();
  const page = await context.newPage();
  /** @type {typeof tabs[number]} */
  const tab = { page, errors: [], requestURLs: [] };
  page.setDefaultTimeout(TIMEOUT_MS);
  page.on("pageerror", (error) => tab.errors.push(String(error)));
  page.on("request", (request) => tab.requestURLs.push(request.url()));
  await page.setViewport(viewport);
  return tabs.push(tab) - 1;
}

/**
 * Waits until selector matches a visible element that is the topmost one at its centre, scrolls to it, and returns that point.
 * @param {Page} page
 * @param {string} selector
 */
async function locateCentre(page, selector) {
  const handle = await page.waitForFunction(
    (selector) => {
      const element = [...document.querySelectorAll(selector)].find((candidate) => candidate.checkVisibility());
      if (!element || element.matches(":disabled")) {
        return undefined;
      }
      element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      const box = element.getBoundingClientRect();
      const centre = { x: box.x + box.width / 2, y: box.y + box.height / 2 };
      return element.contains(document.elementFromPoint(centre.x, centre.y)) ? centre : undefined;
    },
    { polling: 50 },
    selector,
  );
  return /** @type {{ x: number, y: number }} */ (await handle.jsonValue());
}

/**
 * Presses a key with its modifiers, such as "Shift+Tab".
 * @param {Page} page
 * @param {string} chord
 */
async function pressChord(page, chord) {
  const keys = /** @type {KeyInput[]} */ (chord.split(/\+(?=.)/));
  for (const key of keys) {
    await page.keyboard.down(key);
  }
  for (const key of keys.reverse()) {
    await page.keyboard.up(key);
  }
}

/**
 * @param {Page} page
 * @param {{ x: number, y: number }[]} path
 */
async function dragMouse(page, [start, ...rest]) {
  await page.mouse.move(start.x, start.y);
  await page.mouse.down();
  for (const point of rest) {
    await page.mouse.move(point.x, point.y);
  }
  await page.mouse.up();
}

/**
 * @param {Page} page
 * @param {{ x: number, y: number }[]} path
 */
async function dragTouch(page, [start, ...rest]) {
  const touch = await page.touchscreen.touchStart(start.x, start.y);
  for (const point of rest) {
    await touch.move(point.x, point.y);
  }
  await touch.end();
}

/** @type {Record<string, (tab: typeof tabs[number], ...args: any[]) => unknown>} */
const methods = {
  launchBrowser: (_, name, executablePath, userDataDir, proxyPort) => launchBrowser(name, executablePath, userDataDir, proxyPort),
  openPage: (_, viewport) => openPage(viewport),
  closePage: ({ page }) => page.browserContext().close(),
  navigate: async ({ page }, url) => void (await page.goto(url)),
  reload: async ({ page }) => void (await page.reload()),
  evaluate: ({ page }, expression) => page.evaluate(expression),
  waitUntil: async ({ page }, expression) => void (await page.waitForFunction(expression, { polling: 50 })),
  locateCentre: ({ page }, selector) => locateCentre(page, selector),
  dragMouse: ({ page }, path) => dragMouse(page, path),
  dragTouch: ({ page }, path) => dragTouch(page, path),
  typeText: ({ page }, text) => page.keyboard.type(text),
  pressChord: ({ page }, chord) => pressChord(page, chord),
  saveScreenshot: async ({ page }, path) => void (await page.screenshot({ path })),
  listErrors: ({ errors }) => errors,
  listRequestURLs: ({ requestURLs }) => requestURLs,
};

for await (const line of createInterface({ input: process.stdin })) {
  const { method, tabIndex, args } = JSON.parse(line);
  try {
    console.log(JSON.stringify({ result: await methods[method](tabs[tabIndex], ...(args ?? [])) }));
  } catch (error) {
    console.log(JSON.stringify({ error: String(error) }));
  }
}
await browser?.close();
